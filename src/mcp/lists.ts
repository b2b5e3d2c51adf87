// The results in which a server lists what it offers.

/** By method, the key of the result that holds the list. */
export const LIST_KEYS = {
  "tools/list": "tools",
  "prompts/list": "prompts",
  "resources/list": "resources",
  "resources/templates/list": "resourceTemplates",
} as const;

export type ListKey = (typeof LIST_KEYS)[keyof typeof LIST_KEYS];

export function isListMethod(method: string | undefined): boolean {
  return method !== undefined && Object.hasOwn(LIST_KEYS, method);
}
