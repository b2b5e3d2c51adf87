"""A FastMCP server with every setting at its default, but for the port."""

import sys

from fastmcp import FastMCP

server = FastMCP("shelves")


@server.tool(annotations={"readOnlyHint": True})
def find_book(title: str) -> str:
    """Says on which shelf a book stands."""
    return f"{title} is on the north shelf"


@server.tool
def lend_book(title: str) -> str:
    """Lends a book."""
    return f"{title} is lent"


server.run(transport="http", port=int(sys.argv[1]), show_banner=False)
