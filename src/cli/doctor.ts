import { type Command, InvalidArgumentError } from "commander";
import { counted } from "../base/counted.js";
import { FEW } from "../base/few.js";
import { groupBy } from "../base/group.js";
import { loadConfig } from "../config/load.js";
import type { Finding } from "../doctor/diagnose.js";
import { configOption, findConfig } from "./config-file.js";
import { type ConfigOptions, jsonOption, withLabelOptions } from "./options.js";
import { EXIT, print, printJson } from "./output.js";

interface Options extends ConfigOptions {
  readonly envoyAdmin?: URL;
  readonly json?: boolean;
}

function parseAdmin(text: string): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new InvalidArgumentError("Write a URL such as http://127.0.0.1:9901.");
}

function findingAsText({ level, code, where, setting, suggestion, harm, fix }: Finding): string {
  const written = suggestion ? `${setting}; ${suggestion}` : setting;
  return `${level}: ${code}\n  where:   ${where}\n  setting: ${written}\n  harm:    ${harm}\n  fix:     ${fix}\n`;
}

/** One mistake can show on every route, so only the first few of a check's findings are written out. */
function checkAsText([heading, found]: [string, Finding[]]): string[] {
  const shown = found.slice(0, FEW).map(findingAsText);
  const more = found.length - FEW;
  return more > 0 ? [...shown, `${heading} is in ${counted(more, "more place")}; --json lists them all\n`] : shown;
}

function asText(findings: readonly Finding[]): string[] {
  const errors = findings.filter(({ level }) => level === "error").length;
  const byCheck = groupBy(findings, ({ level, code }) => [`${level}: ${code}`]);
  return [...[...byCheck].flatMap(checkAsText), `errors: ${errors}, warnings: ${findings.length - errors}`];
}

async function examine(file: string | undefined, options: Options, command: Command): Promise<void> {
  const { envoyAdmin, json } = options;
  const config = findConfig(options.config);
  const source = envoyAdmin ?? file;
  const hasBoth = envoyAdmin !== undefined && file !== undefined;
  if (source === undefined || hasBoth) command.error("error: give either a file or --envoy-admin");
  // Loaded here, so that `serve` does not carry a regex engine.
  const { diagnose } = await import("../doctor/diagnose.js");
  const { fromAdmin, fromFile } = await import("../doctor/source.js");
  const waybill = loadConfig(config, options);
  const root = await (source instanceof URL ? fromAdmin(source) : fromFile(source));
  const findings = diagnose(root, waybill, config !== undefined);
  if (json) printJson({ findings });
  else print(asText(findings));
  if (!json && !config)
    print(["Only the default scope was checked. Add --config to check your own paths and hosts, and the gate."]);
  if (findings.some(({ level }) => level === "error")) process.exitCode = EXIT.refused;
}

export function addDoctor(program: Command): void {
  const command = program
    .command("doctor")
    .description("find the mistakes in an Envoy config that let requests past Waybill, or make sound ones fail")
    .argument("[file]", "an Envoy bootstrap or config dump, in YAML or JSON; - for standard input")
    .option("--envoy-admin <url>", "read a running Envoy's config from its admin interface", parseAdmin)
    .addOption(jsonOption());
  withLabelOptions(command.addOption(configOption())).action(examine);
}
