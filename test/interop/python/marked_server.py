"""The server of ../../support/crossing.ts, on FastMCP or on whichever version of the Python SDK is installed."""

import asyncio
import json
import socket
import warnings
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version
from importlib.util import find_spec
from uuid import uuid4

import uvicorn
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.types import SamplingMessage, TextContent
from starlette.applications import Starlette

IS_OLD = version("mcp").startswith("1.")
IS_FASTMCP = find_spec("fastmcp") is not None
if IS_FASTMCP:
    from fastmcp import Context
    from fastmcp import FastMCP as Server
elif IS_OLD:
    from mcp.server.fastmcp import Context
    from mcp.server.fastmcp import FastMCP as Server
else:
    from mcp.server.mcpserver import Context
    from mcp.server.mcpserver import MCPServer as Server

# Sampling and logging are deprecated in 2026-07-28, and older versions are served too.
warnings.simplefilter("ignore")
releases = defaultdict(asyncio.Event)


class Events(EventStore):
    """All that the SDK asks of a store. Its ids are UUIDs, as in the SDK's example, or as easy to guess as a row's."""

    def __init__(self, has_uuids=False):
        self.has_uuids = has_uuids
        self.events = {}

    async def store_event(self, stream_id, message):
        event_id = str(uuid4() if self.has_uuids else len(self.events) + 1)
        self.events[event_id] = (stream_id, message)
        return event_id

    async def replay_events_after(self, last_event_id, send_callback):
        wanted = self.events[last_event_id][0]
        ids = list(self.events)
        for event_id in ids[ids.index(last_event_id) + 1 :]:
            stream_id, message = self.events[event_id]
            if stream_id == wanted and message:
                await send_callback(EventMessage(message, event_id))
        return wanted


def with_tools(mcp):
    async def progress(ctx, marker, count):
        if IS_FASTMCP:
            return await ctx.report_progress(count, None, f"{marker} progress {count}")
        token = ctx.request_context.meta.progressToken if IS_OLD else ctx.request_context.meta["progress_token"]
        message = f"{marker} progress {count}"
        await ctx.session.send_progress_notification(token, count, None, message, ctx.request_id)

    @mcp.tool()
    async def hold(marker: str, inSession: bool, ctx: Context):
        async def note(count):
            if inSession:
                await ctx.session.send_log_message("info", f"{marker} note {count}")

        await progress(ctx, marker, 1)
        await note(1)
        result = f"{marker} result"
        if inSession:
            question = SamplingMessage(role="user", content=TextContent(type="text", text=f"{marker} question"))
            answer = await ctx.session.create_message([question], max_tokens=1, related_request_id=ctx.request_id)
            result += f" for {answer.content.text}"
        await progress(ctx, marker, 2)
        await releases[marker].wait()
        await note(2)
        return result

    @mcp.tool()
    async def release(marker: str, inSession: bool):
        releases[marker].set()

    @mcp.tool()
    async def look(marker: str, inSession: bool, ctx: Context):
        await progress(ctx, marker, 0)
        return marker

    return mcp


def served(**settings):
    """A server and its routes. Version 1 takes the settings of a transport in its constructor."""
    mcp = with_tools(Server("marked", log_level="CRITICAL", **(settings if IS_OLD else {})))
    app = mcp.sse_app if "sse_path" in settings else mcp.streamable_http_app
    return mcp, app(**({} if IS_OLD else settings)).routes


def sdk_app():
    _, routes = served(sse_path="/old/sse", message_path="/old/messages/")
    streamable = [
        served(streamable_http_path="/sessions"),
        served(streamable_http_path="/resumable", event_store=Events()),
        # The setting host only makes it take any Host header.
        served(streamable_http_path="/uuids", event_store=Events(has_uuids=True), host="server.test"),
        served(streamable_http_path="/stateless", stateless_http=True),
    ]

    @asynccontextmanager
    async def lifespan(_app):
        async with AsyncExitStack() as running:
            for mcp, _ in streamable:
                await running.enter_async_context(mcp.session_manager.run())
            yield

    return Starlette(routes=[*routes, *(route for _, more in streamable for route in more)], lifespan=lifespan)


def fastmcp_app():
    return with_tools(Server("marked")).http_app("/uuids", event_store=Events(has_uuids=True))


app = fastmcp_app() if IS_FASTMCP else sdk_app()
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(json.dumps({"msg": "ready", "origin": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_keep_alive=600)).run([listener])
