import { dirname, isAbsolute, relative, resolve } from "node:path";
import { type Command, Option } from "commander";
import { InputError } from "../base/errors.js";
import type { Config } from "../config/config.js";
import { keyOf } from "../config/problems.js";
import { credentialSection, resolveCredential } from "../config/sections/credential.js";
import { backendUrl, targetName } from "../config/values.js";
import type { Protocol } from "../contract/names.js";
import type { Entries } from "../inventory/config-edit.js";
import { configOption, DEFAULT_CONFIG, parseWith, tokenOption } from "./options.js";
import { print } from "./output.js";

interface Options {
  readonly config?: string;
  readonly credentialEnv?: string;
  readonly credentialFile?: string;
  readonly credentialHeader?: string;
  readonly credentialPrefix?: string;
  readonly tokenEnv?: string;
}

/** As the config writes it, where a relative path starts from the config's folder. */
function credentialEntry(options: Options, folder: string): Entries | undefined {
  const { credentialEnv: env, credentialFile: path, credentialHeader: header, credentialPrefix: prefix } = options;
  const file = path === undefined || isAbsolute(path) ? path : relative(folder, resolve(path));
  const given = Object.entries({ header, prefix, env, file }).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

function refuseTakenName(config: Config, protocol: Protocol, name: string, file: string): void {
  if (!config[protocol].targets.listed.has(name)) return;
  const fix = protocol === "mcp" ? `, or run waybill tools update ${name} for its new tools` : "";
  throw new InputError(`${file} already has ${keyOf({ protocol, name }).join(".")}; choose another name${fix}`);
}

async function add(name: string, address: string, options: Options, command: Command): Promise<void> {
  const { entryFor } = await import("../inventory/entry.js");
  const { keyFor, probe, tokenIn } = await import("../inventory/probe.js");
  const { Project } = await import("../inventory/project.js");
  const { addReport } = await import("./add-report.js");
  const file = options.config ?? DEFAULT_CONFIG;
  // Commander would repeat the address, and this one may be refused for the password in it.
  const url = backendUrl.safeParse(address);
  if (!url.success) command.error(`error: ${url.error.issues[0]?.message}`);
  const credential = credentialEntry(options, dirname(file));
  const settings = credentialSection.optional().safeParse(credential);
  if (!settings.success) {
    const [issue] = settings.error.issues;
    command.error(
      `error: ${issue?.path.length ? `--credential-${String(issue.path[0])}: ${issue.message}` : "give one of --credential-env and --credential-file"}`,
    );
  }

  const key = keyFor(settings.data && resolveCredential(settings.data, dirname(file)), "the credential");
  const found = await probe(url.data, key ?? tokenIn(options.tokenEnv));
  const project = new Project(file);
  refuseTakenName(project.config, found.protocol, name, file);
  const path = keyOf({ protocol: found.protocol, name }).slice(0, -1);
  project.add(path, { [name]: entryFor(found, project.config, credential) });
  if (found.protocol === "mcp") project.lock.set(name, found);
  print(addReport({ name, found, project, config: project.save() }));
}

export function addAdd(program: Command): void {
  program
    .command("add")
    .description("find out what MCP server or A2A agent is at an address, and add it to the config")
    .argument("<name>", "its name at the gateway", (text) => parseWith(targetName, text) && text)
    .argument("<url>", "its address, such as http://localhost:8080/mcp")
    .addOption(configOption())
    .addOption(new Option("--credential-env <variable>", "the variable that holds its key").conflicts("tokenEnv"))
    .addOption(new Option("--credential-file <file>", "the file that holds its key").conflicts("tokenEnv"))
    .option("--credential-header <name>", "the header for that key (default: authorization)")
    .option("--credential-prefix <text>", "what goes before it (default: 'Bearer ' in authorization)")
    .addOption(tokenOption())
    .action(add);
}
