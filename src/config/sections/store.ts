// The `store` key. Text that is neither a PostgreSQL URL nor `none` names a SQLite file, which is created if missing.
// So a slip would quietly give each replica an empty store of its own.
import { resolve } from "node:path";
import * as z from "zod";
import type { StoreConfig } from "../config.js";
import { freeText, hasPlaceholder, isPath } from "../free-text.js";
import { resolveSecret, secret } from "../secret.js";

const FORM =
  "the path of a SQLite file such as ./waybill.db, a postgres:// URL, { env: NAME } or { file: PATH } for such a URL, " +
  "or none";

const POSTGRES_URL = /^postgres(ql)?:\/\//;
const PASSWORD = /(?<=^\w+:\/\/[^:/]*:).*(?=@)|(?<=[?&]password=)[^&]*/g;
/** A real password may hold any character, so it counts only if all of it is a placeholder. */
const WHOLE_PLACEHOLDER = /^(\$\{.+\}|\$\(\w+\)|\$[A-Z][A-Z_]+|\{\{.+\}\}|<[\w -]+>)$/;

/** What was hardly meant as the name of a file. With `./` in front, each is one. */
const LOOK_ALIKES: Readonly<Record<string, RegExp>> = {
  "another word for none": /^(none|null|nil|no|off|false|disabled?|undefined|(in-?)?memory)$/i,
  "the name of a database": /^(postgres(ql)?|pg|sqlite3?)$/i,
  "the name of a variable": /^[A-Z][A-Z\d]*(_[A-Z\d]+)+$/,
  "a connection string": /^[\w ]+=/,
  "a host or another kind of URL": /^(?![a-z]:[\\/])[\w+.-]*:/i,
  "a path that only a shell expands": /^~\//,
  "text with a stray blank": /^\s|\s$/,
};

function holdsPlaceholder(text: string): boolean {
  if (!POSTGRES_URL.test(text)) return hasPlaceholder(text);
  return hasPlaceholder(text.replace(PASSWORD, (password) => (WHOLE_PLACEHOLDER.test(password) ? password : "")));
}

function mistakeIn(text: string): string | undefined {
  if (text === "none" || POSTGRES_URL.test(text) || hasPlaceholder(text)) return undefined;
  const lookAlike = Object.entries(LOOK_ALIKES).find(([, pattern]) => pattern.test(text))?.[0];
  return lookAlike ?? (isPath(text) ? undefined : "a URL");
}

const storeText = freeText(FORM, holdsPlaceholder).superRefine((text, context) => {
  const mistake = mistakeIn(text);
  if (mistake) context.addIssue({ code: "custom", message: `write ${FORM}; this looks like ${mistake}` });
});

export const storeSetting = z.union([storeText, secret], `write ${FORM}`);

export function resolveStore(setting: z.output<typeof storeSetting>, folder: string): StoreConfig {
  if (typeof setting !== "string") return { kind: "postgres", url: resolveSecret(setting, folder) };
  if (setting === "none") return { kind: "none" };
  if (setting.includes("://")) return { kind: "postgres", url: setting };
  return { kind: "sqlite", file: resolve(folder, setting) };
}
