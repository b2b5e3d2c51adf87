// `waybill up` on free ports, with a config that a test can change.
import { request } from "node:http";
import { stringify } from "yaml";
import { ANY_PORT, envoyBinary, Program, WAYBILL } from "../harness/processes.js";
import { newFolder, replaceFile } from "./files.js";

export const FREE_PORTS = ["--listen", "--admin", "--listener", "--envoy-admin"].flatMap((flag) => [flag, ANY_PORT]);

/** Resolves to the next line whose message fits `pattern`. `edit` is what brings it about. */
export async function nextLine(program: Program, pattern: RegExp, edit: () => unknown) {
  const seen = program.lines.length;
  await edit();
  return program.wait(`a line like ${pattern}`, () => program.lines.slice(seen).find(({ msg }) => pattern.test(msg)));
}

/** The same for a line about Envoy's files. */
export const published = (program: Program, edit: () => unknown) =>
  nextLine(program, /^(this config|Envoy('s| [hrd]))/, edit);

export async function startUp(config: object, flags: string[] = [], env = {}) {
  const folder = newFolder();
  const configFile = `${folder}/waybill.yaml`;
  replaceFile(configFile, stringify(config));
  const variables = { ENVOY: envoyBinary(), TMPDIR: folder, ...env };
  const program = new Program(process.execPath, [WAYBILL, "up", ...FREE_PORTS, ...flags], variables, { cwd: folder });
  const { listener, envoyAdmin } = await program.line({ msg: "up" });
  const ready = await program.line({ msg: "ready" });
  return Object.assign(program, {
    folder,
    configFile,
    url: String(listener),
    admin: `http://${ready.admin}`,
    servicePid: Number(ready.pid),
    envoy: { admin: `http://${envoyAdmin}` },
    change: (next: object) => published(program, () => replaceFile(configFile, stringify(next))),
  });
}

/** Resolves once the stream has begun. */
export function openStream(url: string, headers = {}): Promise<{ isOpen(): boolean; close(): void }> {
  return new Promise((resolve, reject) => {
    const outgoing = request(`${url}?stream`, { headers: { accept: "text/event-stream", ...headers }, agent: false });
    outgoing.on("error", reject).on("response", (incoming) => {
      if (incoming.statusCode !== 200) reject(new Error(`the stream got a ${incoming.statusCode}`));
      incoming.on("error", () => {}).resume();
      resolve({ isOpen: () => !incoming.closed, close: () => outgoing.destroy() });
    });
    outgoing.end();
  });
}
