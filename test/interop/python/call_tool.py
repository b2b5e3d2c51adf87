"""Lists a server's tools with FastMCP's client, and calls one: URL TOOL ARGUMENTS TOKEN."""

import asyncio
import json
import sys

from fastmcp import Client


async def main(url, tool, arguments, token):
    async with Client(url, auth=token or None) as client:
        tools = [each.name for each in await client.list_tools()]
        result = await client.call_tool(tool, json.loads(arguments), raise_on_error=False)
        text = "\n".join(part.text for part in result.content)
        print(json.dumps({"tools": tools, "text": text}))


asyncio.run(main(*sys.argv[1:]))
