// What all resources share: the replicas' time, the one policy that holds every rule, and the names of objects.
// No resource may use so much of them, or use them in such a way, that the others' changes stop.
import { type Config, fullName } from "../config/config.js";
import type { Admission } from "../config/teams/admission.js";
import { labelOf, type TeamEntry } from "../config/teams/entry.js";
import { excessOf } from "../config/teams/size.js";
import { MOST_BYTES, type Resource, sizeOf } from "../wiring/kubernetes/resource.js";
import type { ResourceRefusal } from "./references.js";

/** Of a spec, and of what it adds to the shared policy. */
const MOST_OWN_BYTES = 128 * 1024;
const MOST_TEAM_BYTES = 256 * 1024;

/** The API server reads what is applied as YAML, which cannot hold these. */
const NOT_YAML = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/;

const tooLarge = (message: string): ResourceRefusal => ({ reason: "TooLarge", message });

/** What must be known before a spec is parsed. */
export function unsafeSpec(spec: unknown): ResourceRefusal | undefined {
  const excess = excessOf("the spec", spec, MOST_OWN_BYTES);
  if (excess) return tooLarge(excess);
  const json = JSON.stringify(spec ?? {});
  if (NOT_YAML.test(json)) return { reason: "Invalid", message: "the spec has a control character; remove it" };
  // Zod leaves this key out of a record, and a rule that lost a claim or a condition would allow more.
  if (json.includes('"__proto__":')) {
    return { reason: "Invalid", message: "the key __proto__ is not supported; use another name" };
  }
  return undefined;
}

/** The largest object is the one that holds every name's rules. */
const policySize = (wiring: readonly Resource[]): number =>
  wiring.reduce((most, each) => Math.max(most, sizeOf(each)), 0);

const idOf = ({ kind, name }: Resource): string => `${kind} ${name}`;

export class Room {
  private left: number;
  private readonly empty: number;
  private readonly usedByTeam = new Map<string, number>();
  private readonly objects: Set<string>;

  /** `wiringOf` throws an `InputError` for what the platform cannot express. */
  constructor(
    private readonly admission: Admission,
    private readonly wiringOf: (config: Config) => Resource[],
  ) {
    const base = wiringOf(admission.config());
    this.left = MOST_BYTES - policySize(base);
    this.objects = new Set(base.map(idOf));
    this.empty = policySize(wiringOf(admission.alone([]).config));
  }

  take(entry: TeamEntry): ResourceRefusal | undefined {
    const wiring = this.wiringOf(this.admission.alone([entry]).config);
    const size = policySize(wiring) - this.empty;
    const used = (this.usedByTeam.get(entry.team) ?? 0) + size;
    if (size > MOST_OWN_BYTES) return tooLarge(`its rules compile to over ${MOST_OWN_BYTES} bytes; write fewer`);
    if (used > MOST_TEAM_BYTES)
      return tooLarge(`its namespace's rules compile to over ${MOST_TEAM_BYTES} bytes; write fewer`);
    if (size > this.left) return tooLarge("the Gateway's policy is full; tell its team");
    // A long name is cut and given a short hash, which two names can share.
    const name = fullName({ protocol: entry.protocol, name: labelOf(entry) });
    const own = wiring.filter(({ owner }) => owner === name).map(idOf);
    const taken = own.find((id) => this.objects.has(id));
    if (taken) return { reason: "Conflict", message: `the ${taken} belongs to another name; choose another name` };
    this.left -= size;
    this.usedByTeam.set(entry.team, used);
    for (const id of own) this.objects.add(id);
    return undefined;
  }
}
