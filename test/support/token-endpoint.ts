// A token endpoint that records each exchange, and answers as a test says.
import { startPuppet } from "./gate.js";

export const CLIENT_SECRET = "s3cret/of+the gateway";

export const json =
  (body: unknown, status = 200) =>
  (_request, response) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));

export const formOf = ({ body }) => Object.fromEntries(new URLSearchParams(body));

/** Until a test replaces `answer`, it issues `<audience>.<number of the exchange>`. `reset` brings that back. */
export async function startTokenEndpoint() {
  const puppet = await startPuppet();
  let issued = 0;
  const issue = (request, response) => {
    const access_token = `${formOf(request).audience}.${++issued}`;
    json({ access_token, token_type: "Bearer", expires_in: 300 })(request, response);
  };
  const reset = () => {
    puppet.requests.length = 0;
    puppet.answer = issue;
  };
  reset();
  /** The `credential` of a backend with this audience. */
  const credential = (audience: string, clientSecret: object = { env: "CLIENT_SECRET" }) => ({
    exchange: { tokenUrl: `${puppet.url}/token`, clientId: "gateway", clientSecret, audience },
  });
  return Object.assign(puppet, { issue, reset, credential });
}
