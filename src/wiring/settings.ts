import { GATE_PROCESSOR, LABEL_PROCESSOR } from "../contract/processors.js";

export const MESSAGE_TIMEOUT = LABEL_PROCESSOR.messageTimeout;
export const GATE_MESSAGE_TIMEOUT = GATE_PROCESSOR.messageTimeout;

export function typeUrl(name: string): string {
  return `type.googleapis.com/envoy.${name}`;
}
