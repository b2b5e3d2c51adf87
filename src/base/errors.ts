/** Input that cannot be used. Each line of the message names a place, a cause and a fix. */
export class InputError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
