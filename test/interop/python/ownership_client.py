"""Two callers over gRPC. Arguments: a version, a compression, an address, the owner's token and a stranger's."""

import asyncio
import sys

from a2a import types
from a2a.client.transports.grpc import GrpcTransport
from a2a.compat.v0_3.grpc_transport import CompatGrpcTransport
from a2a.helpers import new_text_message

from grpc_callers import channel, play


def say(text, task_id=None):
    return types.SendMessageRequest(message=new_text_message(text, role=types.Role.ROLE_USER, task_id=task_id))


OPERATIONS = {
    "GetTask": lambda client, id: client.get_task(types.GetTaskRequest(id=id)),
    "SubscribeToTask": lambda client, id: anext(client.subscribe(types.SubscribeToTaskRequest(id=id))),
    "CreateTaskPushNotificationConfig": lambda client, id: client.create_task_push_notification_config(
        types.TaskPushNotificationConfig(task_id=id, id="c", url="http://127.0.0.1:1/hook")
    ),
    "GetTaskPushNotificationConfig": lambda client, id: client.get_task_push_notification_config(
        types.GetTaskPushNotificationConfigRequest(task_id=id, id="c")
    ),
    "ListTaskPushNotificationConfigs": lambda client, id: client.list_task_push_notification_configs(
        types.ListTaskPushNotificationConfigsRequest(task_id=id)
    ),
    "DeleteTaskPushNotificationConfig": lambda client, id: client.delete_task_push_notification_config(
        types.DeleteTaskPushNotificationConfigRequest(task_id=id, id="c")
    ),
    "CancelTask": lambda client, id: client.cancel_task(types.CancelTaskRequest(id=id)),
    "SendMessage": lambda client, id: client.send_message(say("More. " * 1000, id)),
}


async def main(version, compression, address, *tokens):
    transport = {"1.0": GrpcTransport, "0.3": CompatGrpcTransport}[version]
    owner, stranger = (transport(channel(address, token, compression), None) for token in tokens)
    stream = owner.send_message_streaming(say("wait"))
    await play(OPERATIONS, (await anext(stream)).task.id, stranger, owner)


asyncio.run(main(*sys.argv[1:]))
