// Makes the cluster hold the wiring and nothing else of ours, and says what the platform made of each object.
import { fullDigestOf } from "../base/digest.js";
import type { KubernetesPlatform } from "../config/config.js";
import { type Installation, kubernetesName, manifestOf, type Resource } from "../wiring/kubernetes/resource.js";
import { type Api, causeOf, httpStatusOf } from "./api.js";
import { objectKey, type StatusCondition, type Stored, WIRING } from "./kinds.js";
import { Mirror } from "./mirror.js";

/** Marks what this controller applied. A team's own route may carry `waybill/gateway`, and must never be removed. */
const OWNER_LABEL = "waybill/controller";

type Reports = readonly { readonly conditions?: readonly StatusCondition[] }[];
type Applied = Stored<unknown, { readonly parents?: Reports; readonly ancestors?: Reports }>;

/** Why the platform does not serve an object, or not yet. */
export interface PlatformObstacle {
  readonly isPending: boolean;
  readonly reason: string;
  readonly message: string;
}

interface Attempt {
  readonly digest: string;
  readonly generation?: number | undefined;
  /** Why the API server would not take it. */
  readonly rejection?: string;
}

export class Applier {
  /** By kind, but for ReferenceGrants. */
  readonly ownMirrors: readonly Mirror<Applied>[];
  private readonly mirrors: ReadonlyMap<string, Mirror>;
  private readonly owner: string;
  private attempts = new Map<string, Attempt>();

  /** `grants` mirrors those of every namespace. */
  constructor(
    private readonly api: Api,
    platform: KubernetesPlatform,
    private readonly installation: Installation,
    grants: Mirror,
  ) {
    const { namespace, gateway } = installation;
    this.owner = kubernetesName(`${namespace}/${gateway}`);
    const scope = { namespace, labelSelector: `${OWNER_LABEL}=${this.owner}` };
    this.ownMirrors = WIRING[platform].map((kind) => new Mirror(api, kind, scope));
    this.mirrors = new Map([...this.ownMirrors, grants].map((mirror) => [mirror.kind.kind, mirror]));
  }

  /**
   * Applies them in order, and then removes what is left over. It stops once `mayWrite` is false. Resolves to the
   * objects that the API server would not take or remove, each with its cause. While `isPausing`, one that it has
   * rejected is sent again only if it has changed.
   */
  async apply(resources: readonly Resource[], mayWrite: () => boolean, isPausing: boolean): Promise<string[]> {
    const attempts = new Map<string, Attempt>();
    for (const resource of resources) {
      if (!mayWrite()) return [];
      attempts.set(this.idOf(resource), await this.applyOne(resource, isPausing));
    }
    this.attempts = attempts;
    const rejected = [...attempts].flatMap(([id, { rejection }]) => (rejection ? `${id}: ${rejection}` : []));
    for (const { kind, items } of this.mirrors.values()) {
      for (const [key, { metadata }] of [...items]) {
        const isLeftOver = metadata.labels?.[OWNER_LABEL] === this.owner && !attempts.has(`${kind.kind} ${key}`);
        if (!isLeftOver || !mayWrite()) continue;
        await this.api.remove(kind, metadata).catch((error) => {
          if (httpStatusOf(error) === undefined) throw error;
          rejected.push(`${kind.kind} ${key}: ${causeOf(error)}`);
        });
      }
    }
    return rejected;
  }

  /** For a resource of the last `apply`. */
  obstacleTo(resource: Resource): PlatformObstacle | undefined {
    const id = this.idOf(resource);
    const { generation, rejection } = this.attempts.get(id) ?? {};
    if (rejection) return { isPending: false, reason: "NotApplied", message: `${id}: ${rejection}` };
    const mirror = this.ownMirrors.find(({ kind }) => kind.kind === resource.kind);
    const status = mirror?.items.get(this.keyOf(resource))?.status;
    const conditions = (status?.parents ?? status?.ancestors ?? [])
      .flatMap((report) => report.conditions ?? [])
      .filter(({ observedGeneration }) => observedGeneration === generation);
    const needs = mirror?.kind.needs ?? [];
    const failed = conditions.find((each) => needs.includes(each.type) && each.status === "False");
    if (failed) return { isPending: false, reason: failed.reason, message: `${id}: ${failed.message}` };
    const isAccepted = needs.every((type) => conditions.some((each) => each.type === type && each.status === "True"));
    return isAccepted ? undefined : { isPending: true, reason: "Pending", message: `${id} is not accepted yet` };
  }

  private keyOf({ name, namespace = this.installation.namespace }: Resource): string {
    return objectKey({ namespace, name });
  }

  private idOf(resource: Resource): string {
    return `${resource.kind} ${this.keyOf(resource)}`;
  }

  private async applyOne(resource: Resource, isPausing: boolean): Promise<Attempt> {
    const labels = { ...resource.labels, [OWNER_LABEL]: this.owner };
    const manifest = manifestOf(this.installation, { ...resource, labels });
    const digest = fullDigestOf(manifest);
    const last = this.attempts.get(this.idOf(resource));
    const stored = this.mirrors.get(resource.kind)?.items.get(this.keyOf(resource))?.metadata;
    // An edit by someone else gives it another generation, unless it is to a label, by which our policies find it.
    const hasLabels = Object.entries(manifest.metadata.labels).every(
      ([name, value]) => stored?.labels?.[name] === value,
    );
    const isSettled = last?.rejection ? isPausing : hasLabels && stored?.generation === last?.generation;
    if (last?.digest === digest && isSettled) return last;
    try {
      return { digest, generation: await this.api.apply(manifest) };
    } catch (error) {
      // Routes wait for the policies that all names share. One name's route or grant must not hold up the others.
      const isShared = resource.name === `${this.installation.gateway}-waybill`;
      if (isShared || httpStatusOf(error) === undefined) throw new Error(`${this.idOf(resource)}: ${causeOf(error)}`);
      return { digest, rejection: causeOf(error) };
    }
  }
}
