// Gets Envoy's config from a file, standard input or the admin interface.
import { createReadStream } from "node:fs";
import { InputError, messageOf } from "../base/errors.js";
import { YamlFile } from "../config/yaml-file.js";
import { withoutDigests } from "../wiring/live/pinned-names.js";
import { Field } from "./field.js";
import { isEnvoyConfig } from "./resources.js";

const MAX_MEBIBYTES = 256;
const ADMIN_TIMEOUT_MS = 20_000;

async function textOf(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let text = "";
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_MEBIBYTES * 2 ** 20) throw new Error(`over the limit of ${MAX_MEBIBYTES} MiB`);
    text += decoder.decode(chunk, { stream: true });
  }
  return text + decoder.decode();
}

/** JSON is YAML too, but a mesh's dump is too large for the YAML parser. */
function parse(name: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return new YamlFile(name, text).value();
  }
}

function configIn(name: string, text: string): Field {
  const root = new Field(parse(name, withoutDigests(text)));
  if (isEnvoyConfig(root)) return root;
  throw new InputError(
    `${name}: not an Envoy config; give a bootstrap (it has static_resources) or the whole of Envoy's /config_dump`,
  );
}

/** `-` is standard input. */
export async function fromFile(file: string): Promise<Field> {
  const name = file === "-" ? "standard input" : file;
  const text = await textOf(file === "-" ? process.stdin : createReadStream(file)).catch((error: unknown) => {
    throw new InputError(`${name}: cannot be read (${messageOf(error)}); give a YAML or JSON file in UTF-8`);
  });
  return configIn(name, text);
}

async function download(url: URL): Promise<string> {
  const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(ADMIN_TIMEOUT_MS) });
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  if (!response.headers.get("content-type")?.includes("json")) throw new Error("the reply is not JSON");
  return textOf(response.body ?? []);
}

export async function fromAdmin(admin: URL): Promise<Field> {
  const url = new URL(admin.origin);
  url.pathname = admin.pathname.replace(/(\/config_dump)?\/*$/, "/config_dump");
  const name = url.href;
  url.search = "include_eds";
  const text = await download(url).catch((error: Error & { cause?: NodeJS.ErrnoException }) => {
    const cause = error.cause?.code ?? error.cause?.message ?? error.message;
    throw new InputError(
      `${name}: cannot be read (${cause}); check that Envoy runs and that this is its admin address`,
    );
  });
  return configIn(name, text);
}
