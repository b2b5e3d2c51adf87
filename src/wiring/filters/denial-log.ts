// Tells the gate of each tool call that one of Envoy's own filters ends, so that it can count denials by tool.
import type { Config } from "../../config/config.js";
import { DENIAL_TAGS, ENVOY_DENIALS } from "../../contract/denials.js";
import { METADATA_NAMESPACE } from "../../contract/metadata.js";
import { typed } from "../envoy-api.js";
import { allOf, anyOf, celFilter, has } from "../errors/cel.js";
import { commented } from "../message.js";
import type { Platform } from "../platform.js";
import type { Share } from "./filter.js";

const NAME = "waybill.denials";
const IS_DENIAL = anyOf(...Object.keys(ENVOY_DENIALS).map((start) => `response.code_details.startsWith('${start}')`));

export function denialLog({ gate }: Config, platform: Platform): Share | undefined {
  if (!gate) return undefined;
  const custom_tags = DENIAL_TAGS.map((tag) => ({
    tag,
    metadata: { kind: { request: {} }, metadata_key: { key: METADATA_NAMESPACE, path: [{ key: tag }] } },
  }));
  const log = commented("Lets the gate count the tool calls that Envoy denies. No request waits for it.", {
    name: NAME,
    filter: celFilter(allOf(has("mcp_toolname"), IS_DENIAL)),
    typed_config: typed("extensions.access_loggers.grpc.v3.HttpGrpcAccessLogConfig", {
      common_config: { log_name: NAME, grpc_service: { envoy_grpc: platform.reach("gate") }, custom_tags },
    }),
  });
  return { accessLogs: [log] };
}
