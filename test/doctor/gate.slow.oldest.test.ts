// Each of the doctor's errors about the gate: first the harm on a real Envoy, then the finding.
import { afterEach, expect, test, vi } from "vitest";
import { AGENT, approvalSettings, steps } from "../support/approvals.js";
import { type Gate, startGate, startPuppet } from "../support/gate.js";
import { doctor, rbac, TURNED_OFF } from "./parts.js";

let gate: Gate;
let server: Awaited<ReturnType<typeof startPuppet>>;
afterEach(() => gate.stop());

async function start(patch) {
  server = await startPuppet();
  gate = await startGate(approvalSettings(server.url), {
    patch: ({ manager: { http_filters: filters }, routes }) => {
      const named = (list, wanted) => list.find(({ name }) => name === wanted);
      const [filter, jwt] = ["waybill.gate", "jwt_authn"].map((name) => named(filters, name).typed_config);
      patch({ filters, filter, jwt, route: named(routes, "mcp.control-plane"), site: named(routes, "site") });
    },
  });
}

const redeemApproved = async () => steps(gate).redeem(await steps(gate).approved());

async function runsUnapproved() {
  await steps(gate).redeem("never-asked");
  expect(server.requests).toHaveLength(1);
}

async function runsTwice() {
  await redeemApproved();
  await vi.waitFor(() => expect(server.requests).toHaveLength(2), 10_000);
}

const refusesApproved = (reason) => async () => {
  expect((await redeemApproved()).log).toMatchObject({ reason });
  expect(server.requests).toEqual([]);
};

const retry_policy = { retry_on: "5xx", num_retries: 1 };
const failing = () => Object.assign(server, { answer: (_, response) => response.writeHead(500).end() });

const HARMS = [
  {
    code: "no_gate_filter",
    when: "the filter is missing",
    patch: ({ filters }) =>
      filters.splice(
        filters.findIndex(({ name }) => name === "waybill.gate"),
        1,
      ),
    harm: runsUnapproved,
  },
  {
    code: "route_skips_gate",
    when: "a server's route turns it off",
    patch: ({ route }) => Object.assign(route, { typed_per_filter_config: { "waybill.gate": TURNED_OFF } }),
    harm: runsUnapproved,
  },
  {
    code: "failure_mode_allow",
    when: "the gate cannot be reached",
    patch: ({ filter }) => {
      filter.failure_mode_allow = true;
      // It speaks no gRPC.
      filter.grpc_service.envoy_grpc.cluster_name = "site";
    },
    harm: runsUnapproved,
    also: ["cluster_not_http2"],
  },
  {
    code: "gate_order",
    when: "rbac comes after it",
    patch: ({ filters }) => filters.splice(-1, 0, rbac({ url_path: { path: { prefix: "/approvals" } } })),
    harm: async () => {
      const { status, log } = await redeemApproved();
      const { json } = await gate.as(AGENT, { verb: "GET", path: `/approvals/${log.approval_id}` });
      expect([status, json.status, server.requests]).toEqual([403, "spent", []]);
    },
  },
  {
    code: "gate_namespaces",
    when: "the claims are not forwarded",
    patch: ({ filter }) => filter.metadata_options.forwarding_namespaces.untyped.pop(),
    harm: refusesApproved("no_caller"),
  },
  {
    code: "gate_no_caller",
    when: "the claims have another key",
    patch: ({ jwt }) => Object.assign(jwt.providers.issuer, { payload_in_metadata: "claims" }),
    harm: refusesApproved("no_caller"),
  },
  {
    code: "gate_modes",
    when: "replies are not streamed",
    patch: ({ filter }) => Object.assign(filter.processing_mode, { response_body_mode: "NONE" }),
    harm: refusesApproved("misconfigured"),
  },
  {
    code: "gate_mutation_rules",
    when: "the route retries",
    patch: ({ filter, route }) => {
      filter.mutation_rules = undefined;
      route.route.retry_policy = retry_policy;
    },
    harm: () => failing() && runsTwice(),
  },
  {
    code: "gate_without_labels",
    when: "another site's route leaves it on",
    patch: ({ site }) => delete site.typed_per_filter_config["waybill.gate"],
    harm: async () => expect((await gate.as(AGENT, { verb: "GET", path: "/site" })).status).toBe(500),
  },
  {
    code: "approval_mirrored",
    when: "the route has a mirror",
    patch: ({ route }) => Object.assign(route.route, { request_mirror_policies: [{ cluster: "mcp.control-plane" }] }),
    harm: runsTwice,
  },
];

test.each(HARMS)("$code, when $when", async ({ code, patch, harm, also = [] }) => {
  await start(patch);
  await harm();
  expect(await doctor(gate)).toMatchObject({ exit: 1, errors: [code, ...also] });
});

test("a retry policy is only a warning, because the gate overrides it", async () => {
  await start(({ route }) => Object.assign(route.route, { retry_policy }));
  failing();
  expect([(await redeemApproved()).status, server.requests.length]).toEqual([500, 1]);
  expect(await doctor(gate)).toEqual({ exit: 0, errors: [], warnings: ["approval_retried", "retry_policy"] });
});
