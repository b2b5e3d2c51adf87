// A copy of every object of one kind. While the API server is away, it keeps what it saw last.
import { setTimeout } from "node:timers/promises";
import { type Api, causeOf, type Scope } from "./api.js";
import { type Kind, keyOf, type Stored } from "./kinds.js";

const RETRY_MS = 1000;

export interface Observer {
  changed(): void;
  /** Called when the cause changes. Undefined means that the mirror is current again. */
  failing(kind: Kind, cause: string | undefined): void;
}

export class Mirror<Item extends Stored = Stored> {
  /** By `keyOf`. */
  items = new Map<string, Item>();
  cause: string | undefined;

  constructor(
    private readonly api: Api,
    readonly kind: Kind,
    private readonly scope: Scope = {},
  ) {}

  /** Resolves after the first full list, and goes on following. */
  start(observer: Observer): Promise<void> {
    return new Promise((listed) => void this.follow(observer, listed));
  }

  /** Lists again after every watch. The library's informer resumes one, and can then miss changes for good. */
  private async follow(observer: Observer, listed: () => void): Promise<never> {
    const note = (cause: string | undefined): void => {
      const isNews = cause !== this.cause;
      this.cause = cause;
      if (isNews) observer.failing(this.kind, cause);
    };
    const onChange = (item: Item, isGone: boolean): void => {
      if (isGone) this.items.delete(keyOf(item.metadata));
      else this.items.set(keyOf(item.metadata), item);
      observer.changed();
    };
    for (; ; await setTimeout(RETRY_MS)) {
      try {
        const { items, version } = await this.api.list<Item>(this.kind, this.scope);
        this.items = new Map(items.map((item) => [keyOf(item.metadata), item]));
        note(undefined);
        listed();
        observer.changed();
        await this.api.watch(this.kind, this.scope, version, onChange);
      } catch (error) {
        note(causeOf(error));
      }
    }
  }
}
