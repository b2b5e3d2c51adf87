"""discovery_client.py, on version 0.3 of the SDK."""

import asyncio
import json
import sys

import grpc
from a2a.client import ClientConfig, ClientFactory, create_text_message_object

from verify_card import first_card


async def main(gateway):
    card = await first_card(gateway)
    for binding in ["JSONRPC", "HTTP+JSON", "GRPC"]:
        config = ClientConfig(
            streaming=False, supported_transports=[binding], grpc_channel_factory=grpc.aio.insecure_channel
        )
        client = ClientFactory(config).create(card)
        async for task, _ in client.send_message(create_text_message_object(content="Weather in Oslo?")):
            print(json.dumps({"answer": task.artifacts[0].parts[0].root.text}), flush=True)
        await client.close()


asyncio.run(main(sys.argv[1]))
