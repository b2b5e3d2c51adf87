"""The agent and the MCP server of ../programs.ts, on the Python SDKs."""

import asyncio
import json
import socket
from typing import Annotated

import grpc
import uvicorn
from a2a.compat.v0_3 import a2a_v0_3_pb2_grpc
from a2a.compat.v0_3.grpc_handler import CompatGrpcHandler
from a2a.helpers import new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler, GrpcHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, Part, TaskState, a2a_pb2_grpc
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.routing import Mount

MCP_PATH = "/mcp/control-plane"
OPERATIONS = {
    "on_message_send": "SendMessage",
    "on_message_send_stream": "SendStreamingMessage",
    "on_get_task": "GetTask",
    "on_list_tasks": "ListTasks",
    "on_cancel_task": "CancelTask",
    "on_subscribe_to_task": "SubscribeToTask",
    "on_create_task_push_notification_config": "CreateTaskPushNotificationConfig",
    "on_get_task_push_notification_config": "GetTaskPushNotificationConfig",
    "on_list_task_push_notification_configs": "ListTaskPushNotificationConfigs",
    "on_delete_task_push_notification_config": "DeleteTaskPushNotificationConfig",
    "on_get_extended_agent_card": "GetExtendedAgentCard",
}


def log(**line):
    print(json.dumps(line), flush=True)


class Weather(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task_from_user_message(context.message)
        task.status.state = TaskState.TASK_STATE_WORKING
        await event_queue.enqueue_event(task)
        if context.get_user_input() == "wait":
            await asyncio.Future()
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.add_artifact([Part(text="sunny")])
        await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def recorded(ran, run):
    def operation(params, context):
        headers = context.state.get("headers") or dict(context.state["grpc_context"].invocation_metadata())
        log(ran=ran, request=headers.get("x-request-id"))
        return run(params, context)

    return operation


def weather(grpc_server):
    capabilities = {"streaming": True, "push_notifications": True, "extended_agent_card": True}
    card = AgentCard(name="weather", capabilities=capabilities, skills=[{"id": "weather"}])
    handler = DefaultRequestHandler(Weather(), InMemoryTaskStore(), card)
    for name, ran in OPERATIONS.items():
        setattr(handler, name, recorded(ran, getattr(handler, name)))
    a2a_pb2_grpc.add_A2AServiceServicer_to_server(GrpcHandler(handler), grpc_server)
    a2a_v0_3_pb2_grpc.add_A2AServiceServicer_to_server(CompatGrpcHandler(handler), grpc_server)
    return [
        *create_agent_card_routes(card, card_url="/a2a/.well-known/agent-card.json"),
        *create_jsonrpc_routes(handler, "/a2a", enable_v0_3_compat=True),
        Mount("/a2a/rest", routes=create_rest_routes(handler, enable_v0_3_compat=True)),
    ]


class Answer(BaseModel):
    why: str


def ask() -> Elicit[Answer]:
    return Elicit("Why?", Answer)


def control_plane():
    mcp = MCPServer("control-plane", log_level="ERROR")

    def constant(ran, name, text):
        async def run(ctx: Context) -> str:
            log(ran=ran, name=name, request=ctx.request_context.request.headers.get("x-request-id"))
            return text

        return run

    for name in ["get_deploy", "Get_Deploy", "shell", "é b"]:
        mcp.tool(name)(constant("tools/call", name, "running"))
    for name in ["diagnose", "secret"]:
        mcp.prompt(name)(constant("prompts/get", name, "Why?"))

    @mcp.tool()
    async def restart_deploy(answer: Annotated[Answer, Resolve(ask)]) -> str:
        return answer.why

    @mcp.tool()
    async def watch_deploy(ctx: Context):
        try:
            await ctx.report_progress(1)
            await asyncio.Future()
        finally:
            log(msg="cancelled")

    return mcp


async def main():
    grpc_server = grpc.aio.server()
    stateless, sessions = control_plane(), control_plane()
    routes = [
        *weather(grpc_server),
        *stateless.streamable_http_app(streamable_http_path=MCP_PATH, stateless_http=True).routes,
        *sessions.streamable_http_app(streamable_http_path=f"{MCP_PATH}/session").routes,
        *sessions.sse_app(sse_path=f"{MCP_PATH}/sse", message_path=f"{MCP_PATH}/messages/").routes,
    ]
    grpc_port = grpc_server.add_insecure_port("127.0.0.1:0")
    await grpc_server.start()
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
    config = uvicorn.Config(Starlette(routes=routes), log_level="error", timeout_keep_alive=600)
    async with stateless.session_manager.run(), sessions.session_manager.run():
        log(msg="ready", a2a=f"{origin}/a2a", grpc=f"127.0.0.1:{grpc_port}", mcp=origin + MCP_PATH)
        await uvicorn.Server(config).serve([listener])


asyncio.run(main())
