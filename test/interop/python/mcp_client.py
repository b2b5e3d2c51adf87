"""The MCP client of ../programs.ts, on whichever major version of the Python SDK is installed."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio
import mcp
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CancelledNotification, ElicitResult

IS_OLD = version("mcp").startswith("1.")


async def answer(_context, _params):
    return ElicitResult(action="accept", content={"why": "stuck"})


@asynccontextmanager
async def connect(url):
    transport = sse_client(url) if url.endswith("/sse") else streamable_http_client(url)
    if IS_OLD:
        async with transport as streams, mcp.ClientSession(*streams[:2], elicitation_callback=answer) as session:
            await session.initialize()
            yield session
    else:
        mode = "legacy" if url.endswith(("/sse", "/session")) else "auto"
        async with mcp.Client(transport, mode=mode, elicitation_callback=answer) as client:
            yield client


def shown(error):
    return shown(error.exceptions[0]) if isinstance(error, ExceptionGroup) else f"{type(error).__name__}: {error}"


async def run(url, saw):
    async with connect(url) as client:
        saw["tools"] = len((await client.list_tools()).tools)
        with anyio.CancelScope() as watch:

            async def cancel(*_progress):
                watch.cancel()

            await client.call_tool("watch_deploy", {}, progress_callback=cancel)
        if IS_OLD:  # It leaves telling the server to its caller. Ids count from 0.
            await client.send_notification(CancelledNotification(params={"requestId": 2}))
        saw["progress"] = watch.cancel_called
        try:
            saw["restart"] = (await client.call_tool("restart_deploy", {})).content[0].text
        except Exception as error:
            saw["restart"] = shown(error)
        saw["get"] = (await client.call_tool("get_deploy", {})).content[0].text
        saw["prompt"] = (await client.get_prompt("diagnose")).messages[0].content.text


for url in sys.argv[1:]:
    saw = {}
    try:
        asyncio.run(run(url, saw))
    except Exception as error:
        saw["error"] = shown(error)
    print(json.dumps(saw), flush=True)
