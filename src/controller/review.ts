// Decides which resources are published. Every replica does so for itself, and comes to the same result.
import { InputError } from "../base/errors.js";
import type { Config, RegistrationConfig } from "../config/config.js";
import { type Problem, schemaProblems } from "../config/problems.js";
import type { Admission } from "../config/teams/admission.js";
import type { TeamEntry } from "../config/teams/entry.js";
import { entryOf, type Registered, SPECS } from "../config/teams/resources.js";
import type { Protocol } from "../contract/names.js";
import type { Resource } from "../wiring/kubernetes/resource.js";
import { objectKey, type Stored } from "./kinds.js";
import { type ClusterView, type ResourceRefusal, readSecrets, serviceRefusal } from "./references.js";
import { Room, unsafeSpec } from "./room.js";

export interface Applicant<Item extends Stored = Stored> {
  readonly protocol: Protocol;
  readonly stored: Item;
}

export type Reviewed = ResourceRefusal | { readonly registered: Registered };

export interface Reviewing extends ClusterView {
  readonly registration: RegistrationConfig;
  /** By `objectKey`. */
  readonly namespaces: ReadonlyMap<string, Stored>;
  /** It holds the base config, and gains each resource that is accepted. */
  readonly admission: Admission;
  /** Throws an `InputError` for what the platform cannot express. */
  wiringOf(config: Config): Resource[];
}

function refusalFor(reason: ResourceRefusal["reason"], problems: readonly Problem[]): ResourceRefusal {
  const lines = problems.map(({ path, message }) => {
    const key = ["spec", ...path.map((each, index) => (each === "url" && index === 0 ? "service" : each))].join(".");
    return path.length > 0 ? `${key}: ${message}` : message;
  });
  return { reason, message: lines.join("\n") };
}

function notSelected(namespace: string, { namespaces, registration }: Reviewing): ResourceRefusal | undefined {
  const labels = namespaces.get(objectKey({ name: namespace }))?.metadata.labels ?? {};
  const wanted = Object.entries(registration.namespaces);
  if (wanted.every(([name, value]) => labels[name] === value)) return undefined;
  const selector = wanted.map((label) => label.join("=")).join(",");
  const message = `only a namespace with the labels ${selector} may publish; ask the Gateway's team to add them`;
  return { reason: "NamespaceNotSelected", message };
}

function admit(entry: TeamEntry, room: Room, { admission }: Reviewing): ResourceRefusal | undefined {
  const { config, problems, isConflict } = admission.examine(entry);
  if (problems.length > 0) return refusalFor(isConflict ? "Conflict" : "Invalid", problems);
  if (config.rateLimitService && entry.limits.length > 0) {
    const message =
      "the rate-limit service knows only the base config's limits, and would not count these; remove them";
    return refusalFor("Invalid", [{ path: ["limits"], message }]);
  }
  try {
    const refusal = room.take(entry);
    if (!refusal) admission.add(entry);
    return refusal;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { reason: "Invalid", message: error.message };
  }
}

async function verdictOn({ protocol, stored }: Applicant, room: Room, reviewing: Reviewing): Promise<Reviewed> {
  const { name, namespace = "" } = stored.metadata;
  const unread = notSelected(namespace, reviewing) ?? unsafeSpec(stored.spec);
  if (unread) return unread;
  const parsed = SPECS[protocol].safeParse(stored.spec);
  if (!parsed.success) return refusalFor("Invalid", schemaProblems(parsed.error.issues));
  const from = { protocol, namespace };
  const read = serviceRefusal(from, parsed.data, reviewing) ?? (await readSecrets(from, parsed.data, reviewing));
  if ("reason" in read) return read;
  const registered = { ...from, name, spec: stored.spec, secrets: read.secrets };
  return admit(entryOf(registered), room, reviewing) ?? { registered };
}

/** Kubernetes keeps only whole seconds, so the name settles a tie. */
function rankOf({ protocol, stored: { metadata } }: Applicant): string {
  return `${new Date(metadata.creationTimestamp ?? 0).toISOString()} ${objectKey(metadata)} ${protocol}`;
}

/** Oldest first, since the oldest wins a host or a path. */
export async function review<Item extends Stored>(
  candidates: readonly Applicant<Item>[],
  reviewing: Reviewing,
): Promise<Map<Applicant<Item>, Reviewed>> {
  const room = new Room(reviewing.admission, reviewing.wiringOf);
  const verdicts = new Map<Applicant<Item>, Reviewed>();
  for (const candidate of candidates.toSorted((one, other) => (rankOf(one) < rankOf(other) ? -1 : 1))) {
    verdicts.set(candidate, await verdictOn(candidate, room, reviewing));
  }
  return verdicts;
}
