// The `approvals.notify` key.
import * as z from "zod";
import type { Destination } from "../config.js";
import { resolveSecret, secret } from "../secret.js";
import { backendUrl, choice, flag, section } from "../values.js";

const destination = section({
  url: z
    .union(
      [backendUrl, secret],
      "write an http:// or https:// URL, or { env: NAME } or { file: PATH } if it is a secret",
    )
    .describe("Where each notice is posted: a URL, or a secret that holds one."),
  secret: secret.optional().describe("A secret: the base64 key that signs each notice. `json` needs it."),
  format: choice("json", "slack").default("json").describe("`slack` posts a message to an incoming webhook."),
  arguments: flag.default(false).describe("Whether a notice has the call's arguments."),
}).refine(({ format, secret }) => format === "slack" || secret, {
  path: ["secret"],
  message: "a JSON notice is signed; write { env: NAME } or { file: PATH }, with a key from openssl rand -base64 32",
});

export const notifySetting = z.array(destination, "write a list, each with a url");

export function resolveNotify(settings: z.output<typeof notifySetting>, folder: string): Destination[] {
  return settings.map(({ url, secret, format, arguments: withArguments }) => ({
    url: url instanceof URL ? url : resolveSecret(url, folder),
    secret: secret && resolveSecret(secret, folder),
    format,
    withArguments,
  }));
}
