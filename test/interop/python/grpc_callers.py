"""What the two ownership clients share: a channel for each caller, and the game that they play."""

import json

import grpc
from grpc.aio import Metadata


class Signing:
    def __init__(self, token):
        self.token = token

    async def sign(self, proceed, details, request):
        metadata = Metadata(*(details.metadata or []), ("authorization", f"Bearer {self.token}"))
        return await proceed(details._replace(metadata=metadata), request)


class SignedCalls(Signing, grpc.aio.UnaryUnaryClientInterceptor):
    intercept_unary_unary = Signing.sign


class SignedStreams(Signing, grpc.aio.UnaryStreamClientInterceptor):
    intercept_unary_stream = Signing.sign


def channel(address, token, compression):
    interceptors = [SignedCalls(token), SignedStreams(token)]
    return grpc.aio.insecure_channel(address, compression=grpc.Compression[compression], interceptors=interceptors)


async def play(operations, task_id, stranger, owner):
    """Prints what each operation on the owner's task gave the stranger, and then the owner."""
    for name, operation in operations.items():
        saw = {"operation": name}
        for who, client in [("stranger", stranger), ("owner", owner)]:
            try:
                await operation(client, task_id)
                saw[who] = "ok"
            except grpc.aio.AioRpcError as error:
                saw[who] = f"{error.code().name}: {error.details()}"
            except Exception as error:
                saw[who] = f"{type(error).__name__}: {error}"
        print(json.dumps(saw), flush=True)
