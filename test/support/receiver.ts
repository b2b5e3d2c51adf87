// Takes notices as a team's own service would, and checks each signature with the Standard Webhooks library.
import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { scratchFile, until } from "../harness/processes.js";
import { startPuppet } from "./gate.js";

export async function startReceiver() {
  const key = `whsec_${randomBytes(32).toString("base64")}`;
  const puppet = await startPuppet();
  const notices = () => puppet.requests.map(({ body, headers }) => new Webhook(key).verify(body, headers));
  return Object.assign(puppet, {
    destination: { url: puppet.url, secret: { file: scratchFile("key", `${key}\n`) } },
    notices,
    /** The data of the first notice of this type that has these fields. */
    async next(type, fields = {}, timeoutMs?) {
      const fits = (notice) =>
        notice.type === type && Object.entries(fields).every(([name, value]) => notice.data[name] === value);
      return (await until(`the notice ${type}`, () => notices().find(fits), timeoutMs)).data;
    },
  });
}
