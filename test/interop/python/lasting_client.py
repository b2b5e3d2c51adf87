"""The MCP client of ../carrying-on.test.ts, on the installed Python SDK and its own OAuth provider."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio
import mcp
from mcp.client.auth.extensions.client_credentials import ClientCredentialsOAuthProvider
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client

IS_OLD = version("mcp").startswith("1.")
way, url, issuer, run, patience = sys.argv[1:]


class Storage:
    tokens = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return None


auth = ClientCredentialsOAuthProvider(url, Storage(), run, "secret", issuer=issuer)
later_stream = asyncio.Event()


async def note(params):
    if params.data > 1:
        later_stream.set()


@asynccontextmanager
async def connect():
    headers = {"x-run": run}
    if url.endswith("/sse"):
        transport = sse_client(url, headers, auth=auth)
    else:
        transport = streamable_http_client(url, http_client=create_mcp_http_client(headers, auth=auth))
    if IS_OLD:
        async with transport as streams, mcp.ClientSession(*streams[:2], logging_callback=note) as session:
            await session.initialize()
            yield session
    else:
        async with mcp.Client(transport, mode="auto" if way == "listen" else "legacy", logging_callback=note) as client:
            yield client


async def call(client):
    try:
        with anyio.fail_after(float(patience)):
            await client.call_tool("get_deploy", {})
        return "works"
    except Exception as error:
        return type(error).__name__


async def stream(_client):
    with anyio.move_on_after(float(patience)):
        await later_stream.wait()
    return {"hears": later_stream.is_set()}


async def listen(client):
    ends = "graceful"
    try:
        async with client.listen(tools_list_changed=True) as changes:
            async for _ in changes:
                pass
    except Exception as error:
        ends = type(error).__name__
    async with client.listen(tools_list_changed=True) as changes:
        return {"ends": ends, "hearsAgain": await anext(changes) is not None}


async def upgrade(client):
    await client.list_tools()  # Otherwise the SDK asks for the tool's schema after the call.
    return {"before": await call(client)}


async def main():
    async with connect() as client:
        saw = await {"stream": stream, "listen": listen, "upgrade": upgrade}[way](client)
        saw["next"] = await call(client)
    if saw["next"] != "works":
        async with connect() as client:
            saw["reconnected"] = await call(client)
    print(json.dumps(saw), flush=True)


asyncio.run(main())
