// Registration. Every replica turns the cluster's resources into config, and the leader also applies the wiring.
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { groupBy } from "../base/group.js";
import { type Config, fullName, type RegistrationConfig } from "../config/config.js";
import { baseOf, type ConfigSource } from "../config/load.js";
import type { Base } from "../config/resolve.js";
import { Admission } from "../config/teams/admission.js";
import { labelOf } from "../config/teams/entry.js";
import { admitFiles } from "../config/teams/files.js";
import type { Registered } from "../config/teams/resources.js";
import { PROTOCOLS, type Protocol } from "../contract/names.js";
import { publicAddress } from "../routing/public-url.js";
import { addGauge } from "../telemetry/gauge.js";
import { installationAt } from "../wiring/kubernetes/installation.js";
import { RENDERERS } from "../wiring/kubernetes/platforms.js";
import type { Installation, Resource } from "../wiring/kubernetes/resource.js";
import { Api, causeOf } from "./api.js";
import { Applier } from "./applier.js";
import { Chore } from "./chore.js";
import { Election } from "./election.js";
import { type ApiKind, GRANT, NAMESPACE, objectKey, REGISTRATIONS, SERVICE } from "./kinds.js";
import { Mirror } from "./mirror.js";
import type { ReferenceGrant, StoredService } from "./references.js";
import { type Applicant, type Reviewed, review } from "./review.js";
import { Secrets } from "./secrets.js";
import { type Registration, type Situation, statusFor } from "./status.js";

/** Changes that come together, as from one `kubectl apply`, make one round. */
const GATHER_MS = 100;
const BEHIND = "the wiring is behind the resources; trying again";

/** The result of one review. */
interface Round {
  readonly config: Config;
  readonly verdicts: ReadonlyMap<Applicant<Registration>, Reviewed>;
  readonly wiring: readonly Resource[];
}

/** What the controller needs of the process that runs it. */
export interface Host {
  /** Resolves once exactly these resources are served. */
  register(registered: readonly Registered[]): Promise<void>;
  /** The config in force for a source that has a file which is held back. */
  configInForce(source: ConfigSource): Config;
}

export class Controller {
  private readonly api = new Api();
  private readonly secrets = new Secrets(this.api);
  private readonly namespaces = new Mirror(this.api, NAMESPACE);
  private readonly services = new Mirror<StoredService>(this.api, SERVICE);
  private readonly grants = new Mirror<ReferenceGrant>(this.api, GRANT);
  private readonly resources: Readonly<Record<Protocol, Mirror<Registration>>> = {
    a2a: new Mirror(this.api, REGISTRATIONS.a2a),
    mcp: new Mirror(this.api, REGISTRATIONS.mcp),
  };
  private readonly registration: RegistrationConfig;
  private readonly installation: Installation;
  private readonly applier: Applier;
  private readonly election: Election;
  private base: Base;
  private registered: readonly Registered[] | undefined;
  private round: Round | undefined;
  /** They fail apart, so that an object which the API server rejects is sent again, and nothing is compiled again. */
  private readonly reviewing = new Chore((cause) => this.log.error({ cause }, BEHIND));
  private readonly writing = new Chore((cause) => this.log.error({ cause }, BEHIND));

  constructor(
    private source: ConfigSource,
    private readonly host: Host,
    registry: Registry,
    private readonly log: Logger,
  ) {
    this.base = baseOf(source);
    const { config } = this.base;
    if (!config.registration) throw new Error("the controller needs the key registration");
    this.registration = config.registration;
    this.installation = installationAt(config, this.registration, [this.registration.waybill]);
    // A base config that the platform cannot express stops the start.
    this.wiringOf(this.admission().config());
    const { platform, namespace, gateway } = this.registration;
    this.applier = new Applier(this.api, platform, this.installation, this.grants);
    this.election = new Election(this.api, namespace, `${gateway}-waybill`, log);
    this.addMetrics(registry);
  }

  private get inputs(): Mirror[] {
    return [this.namespaces, this.services, this.grants, ...Object.values(this.resources)];
  }

  /** Resolves once the resources of a first full list are registered. */
  async start(): Promise<void> {
    const failing = ({ kind }: ApiKind, cause: string | undefined): void => {
      if (cause) this.log.warn({ kind, cause }, "this kind cannot be watched, so what was last seen of it stays");
      else this.log.info({ kind }, "this kind is watched again");
    };
    const write = (): void => this.writing.ask();
    const changed = (inSubstance: boolean): void => (inSubstance ? this.reviewing : this.writing).ask();
    const outputs = this.applier.ownMirrors.map((each) => each.start({ failing, changed: write }));
    await Promise.all(this.inputs.map((each) => each.start({ failing, changed })));
    void Promise.all(outputs).then(() => this.election.run(write));
    return new Promise((registered) => void this.keepReconciling(registered));
  }

  reload(source: ConfigSource): void {
    this.source = source;
    this.base = baseOf(source);
    this.reviewing.ask();
  }

  stop(): Promise<void> {
    return this.election.resign();
  }

  private async keepReconciling(registered: () => void): Promise<never> {
    for (; ; await setTimeout(GATHER_MS)) {
      if (await this.secrets.refresh()) this.reviewing.ask();
      await this.reviewing.runIfDue(() => this.review());
      const { round } = this;
      if (!round) continue;
      registered();
      if (this.election.isLeader) await this.writing.runIfDue((isPausing) => this.write(round, isPausing));
    }
  }

  private admission(): Admission {
    const admission = new Admission(this.base);
    admitFiles(admission, this.source.included ?? []);
    return admission;
  }

  private wiringOf(config: Config): Resource[] {
    return RENDERERS[this.registration.platform](config, this.installation);
  }

  private async review(): Promise<void> {
    const { source } = this;
    const admission = this.admission();
    const candidates = PROTOCOLS.flatMap((protocol) =>
      [...this.resources[protocol].items.values()].map((stored) => ({ protocol, stored })),
    );
    const verdicts = await review(candidates, {
      registration: this.registration,
      namespaces: this.namespaces.items,
      services: this.services.items,
      grants: groupBy(this.grants.items.values(), ({ metadata }) => [metadata.namespace ?? ""]),
      secrets: this.secrets,
      waybill: this.installation.waybill,
      admission,
      wiringOf: (config) => this.wiringOf(config),
    });
    this.secrets.sweep();
    const registered = [...verdicts.values()].flatMap((verdict) => ("registered" in verdict ? verdict.registered : []));
    if (!isDeepStrictEqual(registered, this.registered)) {
      await this.host.register(registered);
      this.registered = registered;
      this.log.info(
        { accepted: registered.length, refused: verdicts.size - registered.length },
        "resources registered",
      );
    }
    const isHeld = [source, ...(source.included ?? [])].some(({ held = [] }) => held.length > 0);
    const config = isHeld ? this.host.configInForce({ ...source, registered }) : admission.config();
    this.round = { config, verdicts, wiring: this.wiringOf(config) };
    this.writing.ask();
  }

  private async write({ config, verdicts, wiring }: Round, isPausing: boolean): Promise<void> {
    const rejected = await this.applier.apply(wiring, () => this.election.isLeader, isPausing);
    const byOwner = groupBy(wiring, ({ owner, kind }) => (owner || kind !== "HTTPRoute" ? [owner] : []));
    const obstaclesOf = (owner: string | undefined) =>
      (byOwner.get(owner) ?? []).flatMap((resource) => this.applier.obstacleTo(resource) ?? []);
    const shared = obstaclesOf(undefined);
    const standingOf = ({ protocol, namespace, name }: Registered): Situation => {
      const label = labelOf({ team: namespace, name });
      const path = config[protocol].targets.listed.get(label)?.paths[0] ?? "";
      const url = config.publicUrl ? publicAddress(config.publicUrl, path) : path;
      return { label, url, obstacles: [...obstaclesOf(fullName({ protocol, name: label })), ...shared] };
    };
    const gateway = `${this.installation.namespace}/${this.installation.gateway}`;
    for (const [{ protocol, stored: reviewed }, verdict] of verdicts) {
      // Its status may have been written since. If its spec has changed, another round follows.
      const latest = this.resources[protocol].items.get(objectKey(reviewed.metadata));
      const stored = { ...reviewed, status: latest?.status };
      const status = statusFor(stored, "reason" in verdict ? verdict : standingOf(verdict.registered), gateway);
      if (!status || isDeepStrictEqual(status, stored.status) || !this.election.isLeader) continue;
      await this.api
        .writeStatus(REGISTRATIONS[protocol], stored.metadata, status)
        .catch((error) => rejected.push(`the status of ${stored.metadata.name}: ${causeOf(error)}`));
    }
    if (rejected.length > 0) throw new Error(rejected.join("\n"));
  }

  private addMetrics(registry: Registry): void {
    const accepted = (): number => this.registered?.length ?? 0;
    const isBehind = (): boolean =>
      [...this.inputs, ...this.applier.ownMirrors].some(({ cause }) => cause) ||
      this.reviewing.failure !== undefined ||
      (this.election.isLeader && this.writing.failure !== undefined);
    const gauges: [name: string, help: string, value: () => number | boolean][] = [
      ["accepted", "Resources that are published.", accepted],
      ["refused", "Resources that are refused.", () => (this.round?.verdicts.size ?? accepted()) - accepted()],
      ["leader", "1 on the replica that applies the wiring.", () => this.election.isLeader],
      ["stale", "1 while the cluster cannot be read or written.", isBehind],
    ];
    for (const [name, help, value] of gauges) {
      addGauge(registry, `waybill_registration_${name}`, help, () => Number(value()));
    }
  }
}
