// A config names a secret and never holds one, so it can be printed, and read where the secret is absent.
import { resolve } from "node:path";
import * as z from "zod";
import { InputError } from "../base/errors.js";
import { readText } from "../base/read-text.js";
import { filePath } from "./free-text.js";
import type { Secret } from "./policy.js";

const FORM = "{ env: NAME } or { file: PATH }; the secret itself never goes in this file";
const FIX = `write ${FORM}`;

export const secret: z.ZodType<Secret> = z.union(
  [
    z.strictObject({ env: z.string(FIX).regex(/^[A-Za-z_]\w*$/, FIX) }, FIX),
    z.strictObject({ file: filePath(FORM) }, FIX),
  ],
  FIX,
);

/** `folder` anchors a relative file path. */
export function resolveSecret(source: Secret, folder: string): Secret {
  return "file" in source ? { file: resolve(folder, source.file) } : source;
}

/** The value, without the blanks and line end around it. `key` names the setting in an error. */
export function readSecret(source: Secret, key: string): string {
  if ("value" in source) return source.value;
  const value = ("file" in source ? readText(source.file) : process.env[source.env])?.trim();
  if (value) return value;
  const cause = "file" in source ? `the file ${source.file} is empty` : `the variable ${source.env} is empty or unset`;
  throw new InputError(`${key}: ${cause}; put the secret there`);
}
