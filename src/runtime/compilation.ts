// Where one reading of the config is compiled. A small one is done at once, and a large one in a thread of its own.
import type { ConfigSource } from "../config/load.js";
import { type BaseVerdict, type Compiled, Compiler, type Proposal, type Verdict } from "./reload/judge.js";
import type { FileText } from "./reload/watcher.js";
import type { SideThread } from "./threads/side-thread.js";

/** Up to these sizes, the work takes less time than a request may wait, and much less than starting a thread. */
const SMALL = { characters: 16 * 1024, resources: 16, packedBytes: 128 * 1024 };

type Calls = Pick<Compiler, keyof Compiler>;

function isLarge({ source, teams }: Proposal): boolean {
  const { text, held = [], included = [], registered = [] } = source;
  const texts = [text, ...held, ...(teams ?? included).map((each) => ("text" in each ? each.text : ""))];
  const characters = texts.reduce((sum, each) => sum + each.length, 0);
  return characters > SMALL.characters || registered.length > SMALL.resources;
}

export class Compilation implements Calls {
  private readonly here = new Compiler();
  private thread: SideThread | undefined;

  private constructor(private readonly running: Compiled | undefined) {}

  /** Resolves once any thread has ended, and has given its memory back. */
  static async run<Result>(
    running: Compiled | undefined,
    work: (compiler: Compilation) => Promise<Result>,
  ): Promise<Result> {
    const compilation = new Compilation(running);
    try {
      return await work(compilation);
    } finally {
      await compilation.thread?.end();
    }
  }

  async includeOf(source: ConfigSource): Promise<readonly string[]> {
    return (await this.compilerFor({ source })).includeOf(source);
  }

  async first(proposal: Proposal): ReturnType<Compiler["first"]> {
    return (await this.compilerFor(proposal)).first(proposal);
  }

  async judgeBase(source: ConfigSource, running: Compiled, reading: FileText): Promise<BaseVerdict> {
    return (await this.compilerFor({ source: { ...source, text: reading.text } })).judgeBase(source, running, reading);
  }

  async compile(proposal: Proposal, running: Compiled): Promise<Verdict> {
    return (await this.compilerFor(proposal)).compile(proposal, running);
  }

  private async compilerFor(proposal: Proposal): Promise<Calls> {
    const runningBytes = this.running?.packed.size ?? 0;
    if (!isLarge(proposal) && runningBytes <= SMALL.packedBytes) return this.here;
    const { SideThread } = await import("./threads/side-thread.js");
    this.thread ??= new SideThread();
    return this.thread.calls;
  }
}
