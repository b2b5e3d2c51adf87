// What a resource's status says: whether Waybill accepted it, and whether the platform serves it.
import type { PlatformObstacle } from "./applier.js";
import type { StatusCondition, Stored } from "./kinds.js";
import type { ResourceRefusal } from "./references.js";

/** A condition's message may have 32,768 characters, and nobody reads that many. */
const MOST_CHARACTERS = 2000;

export interface ResourceStatus {
  /** As NAMESPACE/NAME. */
  readonly gateway: string;
  readonly label?: string;
  readonly url?: string;
  readonly conditions: readonly StatusCondition[];
}

export type Registration = Stored<unknown, ResourceStatus>;

export type Situation =
  ResourceRefusal | { readonly label: string; readonly url: string; readonly obstacles: readonly PlatformObstacle[] };

type Finding = Pick<StatusCondition, "reason" | "message">;

function conditionOf(
  { metadata, status }: Registration,
  type: string,
  isTrue: boolean,
  finding: Finding,
): StatusCondition {
  const before = status?.conditions?.find((each) => each.type === type);
  const now = isTrue ? "True" : "False";
  return {
    type,
    status: now,
    reason: finding.reason,
    message: finding.message.slice(0, MOST_CHARACTERS),
    observedGeneration: metadata.generation,
    lastTransitionTime:
      before?.status === now ? before.lastTransitionTime : new Date().toISOString().replace(/\.\d+/, ""),
  };
}

function wasReady({ metadata, status }: Registration): boolean {
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  return ready?.status === "True" && ready.observedGeneration === metadata.generation;
}

/**
 * Undefined if the resource is another Gateway's to speak of. A resource does not name its Gateway, so two controllers
 * that select one namespace both publish it, and overwrite each other's status.
 */
export function statusFor(stored: Registration, standing: Situation, gateway: string): ResourceStatus | undefined {
  if ("reason" in standing) {
    const isAnothers = standing.reason === "NamespaceNotSelected" && (stored.status?.gateway ?? gateway) !== gateway;
    const conditions = ["Accepted", "Ready"].map((type) => conditionOf(stored, type, false, standing));
    return isAnothers ? undefined : { gateway, conditions };
  }
  const { label, url, obstacles } = standing;
  // Each change to another name makes the shared policy pending for a moment, while this one goes on being served.
  const obstacle = obstacles.find(({ isPending }) => !isPending) ?? (wasReady(stored) ? undefined : obstacles[0]);
  const conditions = [
    conditionOf(stored, "Accepted", true, { reason: "Accepted", message: "Waybill labels its calls" }),
    conditionOf(
      stored,
      "Ready",
      !obstacle,
      obstacle ?? { reason: "Ready", message: "the platform accepted its wiring" },
    ),
  ];
  return { gateway, label, url, conditions };
}
