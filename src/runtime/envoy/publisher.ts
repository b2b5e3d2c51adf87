// Writes the files that a running Envoy follows, and finds out whether it took them.
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { readTextIfAny } from "../../base/read-text.js";
import { replaceFile } from "../../base/replace-file.js";
import type { Config } from "../../config/config.js";
import { bootstrapOptions, type EnvoyFlags } from "../../wiring/envoy/options.js";
import { type Recipe, readRecipe } from "../../wiring/envoy/recipe.js";
import { type Edition, editionFor } from "../../wiring/live/edition.js";
import type { ResourceFile } from "../../wiring/live/resource-files.js";
import type { EnvoyAdmin } from "./admin.js";

export type Publication =
  /** `written` or `rewritten` if no Envoy answers that could say more. */
  | { readonly result: "applied" | "written" | "rewritten" | "needs_restart" }
  | { readonly result: "rejected" | "ignored"; readonly file: string };

const FILE_STATS = "[.](version_text|update_rejected|update_failure|warming_clusters)$";
const POLL_MS = 10;
/** A cluster is ready once its name has been looked up, and Envoy gives up on that after 15 s. */
const TAKE_MS = 30_000;
/** Time for an Envoy that cannot be asked to take one group of files before the next. */
const UNCONFIRMED_MS = 250;

type Stats = ReadonlyMap<string | undefined, unknown>;

const isTaken = (stats: Stats, file: ResourceFile): boolean => stats.get(`${file.stats}.version_text`) === file.version;

function failuresOf(stats: Stats, file: ResourceFile): number {
  return Number(stats.get(`${file.stats}.update_rejected`)) + Number(stats.get(`${file.stats}.update_failure`));
}

const isRejected = (stats: Stats, file: ResourceFile): boolean => !isTaken(stats, file) && failuresOf(stats, file) > 0;

export class Publisher {
  readonly bootstrapFile: string;
  private readonly folder: string;
  /** Read once, since a recipe that is half written could leave out a rule. */
  private readonly recipes: readonly Recipe[];

  constructor(
    folder: string,
    private readonly flags: EnvoyFlags,
  ) {
    this.folder = resolve(folder);
    this.bootstrapFile = join(this.folder, "envoy.yaml");
    this.recipes = (flags.with ?? []).map(readRecipe);
  }

  /** Throws an `InputError` if a recipe does not fit the config, or a file cannot be written. */
  async publish(config: Config, admin: EnvoyAdmin | undefined): Promise<Publication> {
    const edition = editionFor(config, bootstrapOptions(config, this.flags), this.recipes, {
      path: this.folder,
      read: (series, name) => readTextIfAny(join(this.folder, series, name)),
    });
    const origin = await admin?.origin();
    const series = origin?.folder === this.folder ? origin.series : undefined;
    const earlier = readTextIfAny(this.bootstrapFile);
    const isFollowed = admin !== undefined && series === edition.series;
    const publication = isFollowed ? await this.deliver(edition, admin) : await this.write(edition, earlier);
    if (earlier !== edition.bootstrap) replaceFile(this.bootstrapFile, edition.bootstrap);
    return series !== undefined && !isFollowed ? { result: "needs_restart" } : publication;
  }

  private async write({ bootstrap, series, groups }: Edition, earlier: string | undefined): Promise<Publication> {
    for (const group of groups) {
      const changed = group.filter((file) => this.differs(series, file));
      for (const file of changed) this.replace(series, file);
      if (changed.length > 0 && earlier === bootstrap) await setTimeout(UNCONFIRMED_MS);
    }
    return { result: earlier === undefined || earlier === bootstrap ? "written" : "rewritten" };
  }

  /** Stops at the first file that Envoy does not take, since the later ones count on it. */
  private async deliver({ series, groups }: Edition, admin: EnvoyAdmin): Promise<Publication> {
    for (const group of groups) {
      const before = await admin.stats(FILE_STATS);
      const stuck = group.find((file) => !file.mayBeRetried && isRejected(before, file) && !this.differs(series, file));
      if (stuck) return { result: "rejected", file: join(this.folder, series, stuck.name) };
      // A file that Envoy rejected may be good by now, if it names one that was missing.
      const changed = group.filter((file) => this.differs(series, file) || !isTaken(before, file));
      for (const file of changed) this.replace(series, file);
      for (const file of changed) {
        const result = await fateOf(file, admin, before);
        if (result !== "applied") return { result, file: join(this.folder, series, file.name) };
      }
    }
    return { result: "applied" };
  }

  private differs(series: string, { name, text }: ResourceFile): boolean {
    return readTextIfAny(join(this.folder, series, name)) !== text;
  }

  private replace(series: string, { name, text }: ResourceFile): void {
    replaceFile(join(this.folder, series, name), text);
  }
}

async function fateOf(
  file: ResourceFile,
  admin: EnvoyAdmin,
  before: Stats,
): Promise<"applied" | "rejected" | "ignored"> {
  let stats = before;
  for (const deadline = Date.now() + TAKE_MS; Date.now() < deadline; await setTimeout(POLL_MS)) {
    stats = await admin.stats(FILE_STATS);
    if (failuresOf(stats, file) > failuresOf(before, file)) return "rejected";
    if (isTaken(stats, file) && !stats.get("cluster_manager.warming_clusters")) break;
  }
  return isTaken(stats, file) ? "applied" : "ignored";
}

const MEANINGS: Readonly<Record<Publication["result"], string>> = {
  applied: "Envoy has taken the config",
  written: "Envoy's files are written; no Envoy that follows them answers at --envoy-admin, so none has confirmed them",
  rewritten:
    "Envoy's files are written, with a new bootstrap; no Envoy answers at --envoy-admin, " +
    "but any that runs on the old one gets no change until it is restarted",
  needs_restart: "this config needs a restart of Envoy, which keeps its old rules and gets no change until then",
  rejected:
    "Envoy rejected this file, and keeps its old rules; Envoy's log has the cause. " +
    "Mend the config, or mend a file that it names and restart Envoy",
  ignored: "Envoy has not read this file, and keeps its old rules; check that Envoy sees the folder's changes",
};

export function meaningOf({ result }: Publication): string {
  return MEANINGS[result];
}

export function isFailure({ result }: Publication): boolean {
  return !["applied", "written", "rewritten"].includes(result);
}
