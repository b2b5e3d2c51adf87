// A copy of every object of one kind. While the API server is away, it keeps what it saw last.
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Backoff } from "../base/backoff.js";
import { type Api, causeOf, type ListScope } from "./api.js";
import { type ApiKind, objectKey, type Stored } from "./kinds.js";

const FIRST_RETRY_MS = 1000;
/** Nothing that is taken away meanwhile is seen, so this is short. A watch that lasts this long counts as a success. */
const MOST_RETRY_MS = 10_000;

export interface Observer {
  /** `inSubstance` is false if only statuses or annotations have changed. */
  changed(inSubstance: boolean): void;
  /** Called when the cause changes. Undefined means that the mirror is current again. */
  failing(kind: ApiKind, cause: string | undefined): void;
}

/** What a review reads of an object. As JSON, since a list gives the library's classes and a watch plain objects. */
function substanceOf(item: Stored | undefined): unknown {
  if (!item) return undefined;
  const { uid, generation, labels } = item.metadata;
  return JSON.parse(JSON.stringify([uid, generation, labels, item.spec]));
}

function differsInSubstance(before: Stored | undefined, after: Stored | undefined): boolean {
  return !isDeepStrictEqual(substanceOf(before), substanceOf(after));
}

export class Mirror<Item extends Stored = Stored> {
  /** By `objectKey`. */
  items = new Map<string, Item>();
  cause: string | undefined;

  constructor(
    private readonly api: Api,
    readonly kind: ApiKind,
    private readonly scope: ListScope = {},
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
      const key = objectKey(item.metadata);
      const inSubstance = isGone || differsInSubstance(this.items.get(key), item);
      if (isGone) this.items.delete(key);
      else this.items.set(key, item);
      observer.changed(inSubstance);
    };
    const backoff = new Backoff(FIRST_RETRY_MS, MOST_RETRY_MS);
    for (; ; await setTimeout(backoff.nextMs())) {
      let watchedSince = Number.POSITIVE_INFINITY;
      try {
        const { items, version } = await this.api.list<Item>(this.kind, this.scope);
        const before = this.items;
        this.items = new Map(items.map((item) => [objectKey(item.metadata), item]));
        note(undefined);
        listed();
        observer.changed(
          before.size !== items.length ||
            [...before].some(([key, was]) => differsInSubstance(was, this.items.get(key))),
        );
        watchedSince = performance.now();
        await this.api.watch(this.kind, this.scope, version, onChange);
      } catch (error) {
        note(causeOf(error));
      }
      if (performance.now() - watchedSince >= MOST_RETRY_MS) backoff.reset();
    }
  }
}
