"""Listens at each URL, on either major version of the Python SDK, and lists the tools at each notice."""

import asyncio
import json
import sys
from importlib.metadata import version

import mcp
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

IS_OLD = version("mcp").startswith("1.")


async def show(url, client):
    tools = (await client.list_tools()).tools
    print(json.dumps({"url": url, "tools": " ".join(sorted(tool.name for tool in tools))}), flush=True)


async def follow(url):
    notices = asyncio.Queue()

    async def on_message(message):
        if getattr(getattr(message, "root", message), "method", None) == "notifications/tools/list_changed":
            notices.put_nowait(message)

    async def show_at_each_notice(client):
        while True:
            await show(url, client)
            await notices.get()

    transport = sse_client(url) if url.endswith("/sse") else streamable_http_client(url)
    if IS_OLD:
        async with transport as streams, mcp.ClientSession(*streams[:2], message_handler=on_message) as session:
            await session.initialize()
            await show_at_each_notice(session)
    elif url.endswith(("/sse", "/session")):
        async with mcp.Client(transport, mode="legacy", message_handler=on_message) as client:
            await show_at_each_notice(client)
    else:
        async with mcp.Client(transport) as client, client.listen(tools_list_changed=True) as changes:
            await show(url, client)
            async for _change in changes:
                await show(url, client)


async def main():
    await asyncio.gather(*map(follow, sys.argv[1:]))


asyncio.run(main())
