"""The A2A client of ../carrying-on.test.ts, on the Python SDK, which leaves tokens to its user."""

import asyncio
import json
import sys

import httpx
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_text_message
from a2a.types import Role, SendMessageRequest, SubscribeToTaskRequest, TaskState

card, resource, issuer, run = sys.argv[1:]


async def renew_token(http):
    reply = await http.post(f"{issuer}/token", data={"client_id": run, "resource": resource})
    http.headers["authorization"] = f"Bearer {reply.json()['access_token']}"


async def main():
    http = httpx.AsyncClient(timeout=None)
    client = await create_client(
        card, ClientConfig(httpx_client=http, supported_protocol_bindings=["JSONRPC", "HTTP+JSON"])
    )
    await renew_token(http)
    sending = client.send_message(SendMessageRequest(message=new_text_message("wait", role=Role.ROLE_USER)))
    request = SubscribeToTaskRequest(id=(await anext(sending)).task.id)
    subscription = client.subscribe(request)
    await anext(subscription)
    try:
        ends = await anext(subscription, "silently")
    except Exception as error:
        ends = f"{type(error).__name__}: {error}"
    await renew_token(http)
    task = (await anext(client.subscribe(request))).task
    print(json.dumps({"ends": ends, "again": TaskState.Name(task.status.state)}), flush=True)


asyncio.run(main())
