// A processor that reads nothing and changes nothing, on the same grpc-js and by the same interceptor as Waybill.
import { Server, ServerCredentials, ServerInterceptingCall } from "@grpc/grpc-js";

const HEADERS_REPLY = Buffer.of(0x0a, 0);
const BODY_REPLY = Buffer.of(0x1a, 0);
const same = (bytes) => bytes;
const ignore = () => {};

function converse(call) {
  let isFirst = true;
  call.start({
    onReceiveMetadata: () => call.startRead(),
    onReceiveMessage() {
      call.sendMessage(isFirst ? HEADERS_REPLY : BODY_REPLY, ignore);
      if (isFirst) call.startRead();
      else call.sendStatus({ code: 0, details: "" });
      isFirst = false;
    },
    onReceiveHalfClose: ignore,
    onCancel: ignore,
  });
}

const server = new Server({
  "grpc.enable_channelz": 0,
  "grpc.max_receive_message_length": -1,
  interceptors: [(_, call) => new ServerInterceptingCall(call, { start: () => converse(call) })],
});
server.register("/envoy.service.ext_proc.v3.ExternalProcessor/Process", ignore, same, same, "bidi");
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, port) => {
  console.log(JSON.stringify({ msg: "ready", listen: `127.0.0.1:${port}` }));
});
