import type { Config } from "../../config/config.js";
import { LABEL_HEADERS } from "../../contract/labels.js";
import { LABEL_NOTES } from "../../contract/metadata.js";
import { LABEL_PROCESSOR } from "../../contract/processors.js";
import { metadataFields } from "../access-log.js";
import type { Platform } from "../platform.js";
import { extProcFilter } from "./ext-proc.js";
import type { Filter } from "./filter.js";

export function labelFilter(_config: Config, platform: Platform): Filter {
  return {
    http: extProcFilter(LABEL_PROCESSOR, platform.reach("label"), platform, {
      failure_mode_allow: "A request that Waybill has not labelled goes nowhere.",
      processing_mode: "The whole body is checked before any of it is forwarded. Responses are never held.",
    }),
    onRoute: platform.placement.inScope.onRoute,
    processor: "label",
    logFields: metadataFields([...Object.keys(LABEL_HEADERS), ...LABEL_NOTES]),
  };
}
