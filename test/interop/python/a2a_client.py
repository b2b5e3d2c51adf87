"""The A2A client of ../programs.ts, on the Python SDK.

Each argument is an agent's base URL, or the URL of its card. With --send-only, any agent that answers with an artifact
will do.
"""

import argparse
import asyncio
import json

import grpc
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_text_message
from a2a.types import CancelTaskRequest, GetTaskRequest, Role, SendMessageRequest, SubscribeToTaskRequest, TaskState


def say(text):
    return SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))


def state(holder):
    return TaskState.Name(holder.status.state)


async def connect(url, streaming):
    config = ClientConfig(
        streaming=streaming,
        supported_protocol_bindings=["JSONRPC", "HTTP+JSON", "GRPC"],
        grpc_channel_factory=grpc.aio.insecure_channel,
    )
    base, card = url.rsplit("/", 1) if url.endswith(".json") else (url, None)
    return await create_client(base, config, relative_card_path=card)


async def send(url, saw):
    async with await connect(url, streaming=False) as client:
        async for reply in client.send_message(say("Weather in Oslo?")):
            saw["send"] = reply.task.artifacts[0].parts[0].text


async def stream_and_cancel(url, saw):
    async with await connect(url, streaming=True) as client:
        stream = client.send_message(say("wait"))
        task = (await anext(stream)).task
        saw["stream"] = state(task)
        saw["get"] = state(await client.get_task(GetTaskRequest(id=task.id)))
        subscription = client.subscribe(SubscribeToTaskRequest(id=task.id))
        saw["subscribe"] = state((await anext(subscription)).task)
        saw["cancel"] = state(await client.cancel_task(CancelTaskRequest(id=task.id)))
        for step, events in [("streamEnd", stream), ("subscribeEnd", subscription)]:
            async for event in events:
                saw[step] = state(getattr(event, event.WhichOneof("payload")))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("urls", nargs="+")
    parser.add_argument("--send-only", action="store_true")
    args = parser.parse_args()
    for url in args.urls:
        saw = {}
        try:
            await send(url, saw)
            if not args.send_only:
                await stream_and_cancel(url, saw)
        except Exception as error:
            saw["error"] = f"{type(error).__name__}: {error}"
        print(json.dumps(saw), flush=True)


asyncio.run(main())
