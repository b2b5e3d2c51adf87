// An issuer that signs whatever a test asks for, including what a real one never would.
import { createServer } from "node:http";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { serve } from "../harness/processes.js";
import { jwtRecipe } from "../harness/recipes.js";

export const GATEWAY = "https://agents.example";

export async function startSigner() {
  const { privateKey, publicKey } = await generateKeyPair("ES256");
  const keys = JSON.stringify({ keys: [{ ...(await exportJWK(publicKey)), alg: "ES256" }] });
  const url = await serve(createServer((_, response) => response.end(keys)).unref());
  const token = (claims) =>
    new SignJWT({ iss: url, exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
      .setProtectedHeader({ alg: "ES256" })
      .sign(privateKey);
  /** The header for a call to the agent or server at `path`. */
  const bearer = async (path, claims) => ({
    authorization: `Bearer ${await token({ aud: GATEWAY + path, ...claims })}`,
  });
  return { url, keys, token, bearer, recipe: (edits?) => jwtRecipe(url, GATEWAY, edits) };
}
