// Ownership over gRPC, between the official SDKs. The TypeScript client is in ../gate/grpc.e2e.oldest.test.ts too.
import { ListTasksRequest } from "@a2a-js/sdk";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { withAuth } from "../support/access-stack.js";
import { grpcClient } from "../support/grpc.js";
import { question } from "../support/task-operations.js";
import { startSigner } from "../support/tokens.js";
import { python, runClient, SERVERS, startGateway, startServers } from "./programs.js";

const signer = await startSigner();
const tokenOf = (sub) => signer.token({ sub, aud: "agents" });

describe.each(Object.keys(SERVERS))("the %s server", (language) => {
  let servers: Awaited<ReturnType<typeof startServers>>;
  let gateway: Awaited<ReturnType<typeof startGateway>>;
  beforeAll(async () => {
    servers = await startServers(language);
    gateway = await startGateway(servers, { top: withAuth({ auth: { audience: "agents" } }, signer) });
  });
  afterAll(() => Promise.all([servers?.stop(), gateway?.stop()]));

  test.each([
    ["1", "1.0", "Gzip", python("ownership_client"), "TaskNotFoundError", 8],
    ["1", "0.3", "Deflate", python("ownership_client"), "TaskNotFoundError", 8],
    ["0.3", "0.3", "Gzip", python("ownership_client_v03", "a2a03"), "NOT_FOUND", 6],
  ])("runs only the owner's calls from Python %s in v%s", async (_, version, packing, client, error, operations) => {
    // The Go server has no decompressor.
    const compression = language === "Go" ? "NoCompression" : packing;
    const printed = servers.lines.length;
    const tokens = await Promise.all(["owner", "stranger"].map(tokenOf));
    const saw = await runClient(client, [version, compression, gateway.grpc, ...tokens]);

    expect(saw.map(({ stranger }) => stranger)).toEqual(
      Array(operations).fill(`${error}: task_not_found: Task not found`),
    );
    expect(saw.filter(({ owner }) => owner === "ok").map(({ operation }) => operation)).toEqual(
      expect.arrayContaining(["GetTask", "SubscribeToTask", "CancelTask"]),
    );
    // Two of the servers keep no push configs, and a cancelled task takes no message, so some calls fail once they have run.
    await expect
      .poll(() => servers.lines.slice(printed).map(({ ran }) => ran))
      .toEqual(["SendStreamingMessage", ...saw.map(({ operation }) => operation)]);
  });

  // The Go server lists tasks only for a caller whom it knows.
  if (language === "Go") return;

  test("lists the caller's tasks alone, page by page", async () => {
    const clientOf = async (who) => grpcClient(gateway.grpc, "1.0", { authorization: `Bearer ${await tokenOf(who)}` });
    const [mine, theirs] = [await clientOf("mine"), await clientOf("theirs")];
    const started = [];
    for (const client of [mine, theirs, theirs, mine]) started.push((await client.sendMessage(question())).id);
    const listed = [];
    let pageToken = "";
    do {
      const page = await mine.listTasks(ListTasksRequest.fromJSON({ pageSize: 1, pageToken }));
      listed.push(...page.tasks.map(({ id }) => id));
      pageToken = page.nextPageToken;
    } while (pageToken);
    expect(listed.sort()).toEqual([started[0], started[3]].sort());
  });
});
