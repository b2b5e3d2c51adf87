import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";

export const SERVICE_NAME = "envoy.service.ext_proc.v3.ExternalProcessor";
export const PROCESS_PATH = `/${SERVICE_NAME}/Process`;

const schema = protobuf.loadSync(fileURLToPath(new URL("../../proto/ext_proc.proto", import.meta.url)));

export const FromEnvoy = schema.lookupType("FromEnvoy");
export const ToEnvoy = schema.lookupType("ToEnvoy");
export const Proceed = schema.lookupType("Proceed");
export const Changes = schema.lookupType("Changes");
export const BodyChange = schema.lookupType("BodyChange");
export const Chunk = schema.lookupType("Chunk");
export const Namespaces = schema.lookupType("Namespaces");
export const Struct = schema.lookupType("Struct");

export const { NONE, BUFFERED, STREAMED, FULL_DUPLEX_STREAMED } = schema.lookupEnum("BodyMode").values;
export const { OVERWRITE } = schema.lookupEnum("Action").values;
export const { SEND, SKIP } = schema.lookupEnum("FieldsMode").values;
