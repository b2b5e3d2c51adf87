// Text that the config takes as it stands. Nothing in it is expanded, so a placeholder that no tool filled in would
// become a role, an issuer or the name of a file. No message repeats the value, which may hold a password.
import * as z from "zod";

/** `${NAME}`, `$(NAME)`, `$NAME`, a lone `$name`, `{{ name }}`, `%NAME%` and `<name>`. */
const PLACEHOLDER = /\$[{(]|\$[A-Z][A-Z\d_]+\b|^\$\w+$|\{\{|^%\w{3,}%|<[\w -]+>/;
/** A URL, or a key pasted in where its file belongs. */
const NOT_A_PATH = /:\/\/|\n|^-----BEGIN/;

export const NOT_EXPANDED = "Waybill does not fill in variables or placeholders";

export function hasPlaceholder(text: string): boolean {
  return PLACEHOLDER.test(text);
}

/** `what` completes "write ...". */
export function freeText(what: string, isPlaceholder: (text: string) => boolean = hasPlaceholder): z.ZodString {
  return z
    .string(`write ${what}`)
    .min(1, `write ${what}`)
    .refine((text) => !/^\s+$/.test(text), `write ${what}`)
    .refine((text) => !isPlaceholder(text), `${NOT_EXPANDED}; write ${what}`);
}

export function isPath(text: string): boolean {
  return !NOT_A_PATH.test(text);
}

export function filePath(what: string): z.ZodString {
  return freeText(what).refine((text) => hasPlaceholder(text) || isPath(text), `write ${what}`);
}
