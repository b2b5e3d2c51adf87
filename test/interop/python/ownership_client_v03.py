"""ownership_client.py, on version 0.3 of the SDK."""

import asyncio
import sys

from a2a import types
from a2a.client import create_text_message_object
from a2a.client.transports.grpc import GrpcTransport

from grpc_callers import channel, play

HOOK = types.PushNotificationConfig(id="c", url="http://127.0.0.1:1/hook")


def say(text, task_id=None):
    message = create_text_message_object(content=text)
    message.task_id = task_id
    return types.MessageSendParams(message=message)


OPERATIONS = {
    "GetTask": lambda client, id: client.get_task(types.TaskQueryParams(id=id)),
    "SubscribeToTask": lambda client, id: anext(client.resubscribe(types.TaskIdParams(id=id))),
    "CreateTaskPushNotificationConfig": lambda client, id: client.set_task_callback(
        types.TaskPushNotificationConfig(task_id=id, push_notification_config=HOOK)
    ),
    "GetTaskPushNotificationConfig": lambda client, id: client.get_task_callback(
        types.GetTaskPushNotificationConfigParams(id=id, push_notification_config_id="c")
    ),
    "CancelTask": lambda client, id: client.cancel_task(types.TaskIdParams(id=id)),
    "SendMessage": lambda client, id: client.send_message(say("More. " * 1000, id)),
}


async def main(_version, compression, address, *tokens):
    owner, stranger = (GrpcTransport(channel(address, token, compression), None) for token in tokens)
    stream = owner.send_message_streaming(say("wait"))
    await play(OPERATIONS, (await anext(stream)).id, stranger, owner)


asyncio.run(main(*sys.argv[1:]))
