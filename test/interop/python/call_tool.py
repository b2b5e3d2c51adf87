"""Lists a server's tools with FastMCP's client, and calls one: URL TOOL ARGUMENTS."""

import asyncio
import json
import sys

from fastmcp import Client


async def main(url, tool, arguments):
    async with Client(url) as client:
        tools = [each.name for each in await client.list_tools()]
        result = await client.call_tool(tool, json.loads(arguments))
        print(json.dumps({"tools": tools, "text": result.content[0].text}))


asyncio.run(main(*sys.argv[1:]))
