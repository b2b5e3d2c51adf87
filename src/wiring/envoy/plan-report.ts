// Envoy tells the label stage which plan it runs, in its health checks. So Waybill knows when Envoy is behind.
import { isMap, type YAMLMap } from "yaml";
import { WAYBILL_CLUSTER } from "../../contract/clusters.js";
import { PLAN_HEADER } from "../../contract/plan.js";
import { commented, type Message } from "../message.js";
import { mapOf, merge, nameOf } from "../yaml-tree.js";
import type { Slots } from "./recipe.js";

export const REPORT_CLUSTER = "waybill.plan";
/** In place of a digest, while Envoy has only a part of a plan. */
export const BETWEEN_PLANS = "changing";

const labelCluster = ({ clusters }: Slots): YAMLMap =>
  clusters.items.find((cluster) => nameOf(cluster) === WAYBILL_CLUSTER) as YAMLMap;

function addReport(cluster: YAMLMap, digest: string): void {
  const check = cluster.getIn(["health_checks", 0, "grpc_health_check"]);
  const report = commented("Waybill compares this with its own config, and sets waybill_envoy_behind.", [
    { header: { key: PLAN_HEADER, value: digest } },
  ]);
  // A recipe may have replaced the check.
  if (isMap(check)) merge(check, mapOf({ initial_metadata: report }));
}

/** For a config that is printed whole. */
export function reportPlan(slots: Slots, digest: string): void {
  addReport(labelCluster(slots), digest);
}

/** A copy of the label stage's cluster that carries no calls, and so can change while Envoy runs. */
export function reportCluster(slots: Slots, digest: string): Message {
  const cluster = labelCluster(slots).clone() as YAMLMap;
  addReport(cluster, digest);
  return { ...cluster.toJSON(), name: REPORT_CLUSTER, alt_stat_name: undefined };
}
