// The gate and approvals behind real Envoy, with jwt_authn in front.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { scratchFile, scratchPath, serve } from "../harness/processes.js";
import { waybill } from "./cli.js";
import { type Request, send } from "./http.js";
import { type StackOptions, startStack } from "./stack.js";
import { startSigner } from "./tokens.js";

const ANY = { listen: "127.0.0.1:0" };
export const AUDIENCE = "waybill-approvals";

/** Any valid token passes, and so does none: what is then refused, the gate refuses. */
const optionalJwt = (signer) =>
  scratchFile(
    "optional-jwt.yaml",
    JSON.stringify({
      http_connection_manager: { always_set_request_id_in_response: true },
      http_filters: [
        {
          name: "jwt_authn",
          typed_config: {
            "@type": "type.googleapis.com/envoy.extensions.filters.http.jwt_authn.v3.JwtAuthentication",
            providers: {
              issuer: {
                local_jwks: { inline_string: signer.keys },
                jwt_cache_config: {},
                forward: true,
                payload_in_metadata: "caller",
              },
            },
            rules: [
              {
                match: { prefix: "/" },
                requires: { requires_any: { requirements: [{ provider_name: "issuer" }, { allow_missing: {} }] } },
              },
            ],
          },
        },
      ],
    }),
  );

/** A backend that answers as `answer` says, which a test may replace. `requests` is what it got. */
export async function startPuppet() {
  const puppet = { url: "", requests: [], answer: (_request, response): unknown => response.end("{}") };
  const server = createServer({ keepAliveTimeout: 600_000 }, async (incoming, response) => {
    const body = await text(incoming).catch(() => undefined);
    if (body === undefined) return;
    const request = { path: incoming.url, headers: incoming.headers, body };
    puppet.requests.push(request);
    puppet.answer(request, response);
  });
  puppet.url = await serve(server.unref());
  return puppet;
}

/** `settings` is Waybill's config. Addresses, the store and the issuer are filled in. */
export async function startGate(settings, options: StackOptions = {}) {
  const signer = await startSigner();
  const config = {
    store: scratchPath("waybill.db"),
    shutdown: { delay: "0s" },
    ...settings,
    gate: { ...ANY, ...settings.gate },
    approvals: settings.approvals && {
      ...ANY,
      issuer: signer.url,
      jwks: signer.url,
      audience: AUDIENCE,
      ...settings.approvals,
    },
  };
  const stack = await startStack({
    ...options,
    config: () => config,
    recipes: [optionalJwt(signer), ...(options.recipes ?? [])],
  });

  /** `who` is a subject, or claims. */
  const bearer = async (who) =>
    who
      ? {
          authorization: `Bearer ${await signer.token({ aud: AUDIENCE, ...(typeof who === "string" ? { sub: who } : who) })}`,
        }
      : {};
  const signed = async (who, request: Request) => ({
    ...request,
    headers: { ...(await bearer(who)), ...request.headers },
  });
  return {
    ...stack,
    signer,
    config,
    bearer,
    /** One request, with its log line. */
    async as(who, request: Request) {
      const reply = await send(stack.envoy.url, await signed(who, request));
      const json = await new Response(reply.body).json().catch(() => undefined);
      return { ...reply, json, log: await stack.envoy.line({ request_id: reply.headers["x-request-id"] }) };
    },
    audit: async (...flags) =>
      JSON.parse((await waybill(["audit", "--json", "--config", stack.configFile, ...flags])).stdout),
  };
}

export type Gate = Awaited<ReturnType<typeof startGate>>;
