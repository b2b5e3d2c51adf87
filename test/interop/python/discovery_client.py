"""Given only a gateway, finds its first agent, verifies the card, and calls each interface in it."""

import asyncio
import json
import sys

import grpc
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_text_message
from a2a.types import Role, SendMessageRequest

from verify_card import first_card


async def main(gateway):
    card = await first_card(gateway)
    for interface in list(card.supported_interfaces):
        narrowed = type(card)(name=card.name, supported_interfaces=[interface])
        config = ClientConfig(
            streaming=False,
            supported_protocol_bindings=[interface.protocol_binding],
            grpc_channel_factory=grpc.aio.insecure_channel,
        )
        message = new_text_message("Weather in Oslo?", role=Role.ROLE_USER)
        async with await create_client(narrowed, config) as client:
            async for reply in client.send_message(SendMessageRequest(message=message)):
                print(json.dumps({"answer": reply.task.artifacts[0].parts[0].text}), flush=True)


asyncio.run(main(sys.argv[1]))
