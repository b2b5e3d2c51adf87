// One attempt to deliver one notice.
import { Webhook } from "standardwebhooks";
import { type Dispatcher, request } from "undici";
import { codeOf, InputError } from "../../base/errors.js";
import type { Destination } from "../../config/config.js";
import { readSecret } from "../../config/secret.js";
import { backendUrl } from "../../config/values.js";
import type { NoticeRow } from "../../store/tables.js";
import { slackMessage } from "./slack.js";

export const POST_TIMEOUT_MS = 5000;

interface Receiver {
  readonly url: URL;
  readonly signer: Webhook | undefined;
}

function signerOf(key: string, setting: string): Webhook {
  try {
    return new Webhook(key);
  } catch {
    throw new InputError(`${setting}: the key is not base64; make one with openssl rand -base64 32`);
  }
}

/** Read for each use, so a rotated secret needs no reload. `setting` names the destination in an error. */
export function receiverOf({ url: given, secret }: Destination, setting: string): Receiver {
  const url = given instanceof URL ? given : backendUrl.safeParse(readSecret(given, `${setting}.url`)).data;
  if (!url) throw new InputError(`${setting}.url: the secret is no http:// or https:// URL; put the receiver's there`);
  return { url, signer: secret && signerOf(readSecret(secret, `${setting}.secret`), `${setting}.secret`) };
}

/** Resolves to why it failed, if it did. That never quotes the URL or the reply. A redirect is not followed. */
export async function post(
  dispatcher: Dispatcher,
  destination: Destination,
  setting: string,
  { id, payload }: Pick<NoticeRow, "id" | "payload">,
): Promise<string | undefined> {
  const signal = AbortSignal.timeout(POST_TIMEOUT_MS);
  try {
    const { url, signer } = receiverOf(destination, setting);
    const body = destination.format === "slack" ? slackMessage(JSON.parse(payload)) : payload;
    const now = new Date();
    const headers = {
      "content-type": "application/json",
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": signer?.sign(id, now, body),
    };
    const reply = await request(url, { dispatcher, signal, method: "POST", headers, body });
    await reply.body.dump().catch(() => {});
    return reply.statusCode < 300 ? undefined : `HTTP ${reply.statusCode}`;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    return signal.aborted ? `no answer in ${POST_TIMEOUT_MS / 1000} s` : (codeOf(error) ?? "no answer");
  }
}
