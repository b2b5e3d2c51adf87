// The calls that the controller makes to the API server.
import { setTimeout } from "node:timers/promises";
import {
  ApiException,
  CoordinationV1Api,
  CoreV1Api,
  CustomObjectsApi,
  KubeConfig,
  KubernetesObjectApi,
  PatchStrategy,
  setHeaderOptions,
  type V1Lease,
  Watch,
} from "@kubernetes/client-node";
import { messageOf } from "../base/errors.js";
import type { Manifest } from "../wiring/kubernetes/resource.js";
import { type ApiKind, GROUP, type Metadata, type Stored, VERSION } from "./kinds.js";

const CALL_MS = 20_000;
/** The server ends a watch after this long. One that lasts longer has lost its connection without a word. */
const WATCH_SECONDS = 300;
const PAGE_ITEMS = 500;
const FIELD_MANAGER = "waybill";

export interface ListScope {
  readonly namespace?: string;
  readonly labelSelector?: string;
}

/** A list, or one page of it. */
interface Listed<Item> {
  readonly items: Item[];
  readonly version: string;
  /** The token for the next page. */
  readonly next?: string | undefined;
}

export function httpStatusOf(error: unknown): number | undefined {
  return error instanceof ApiException ? error.code : undefined;
}

/** The server's own sentence. The library's message also holds every header. */
export function causeOf(error: unknown): string {
  if (!(error instanceof ApiException)) return messageOf(error);
  const body = typeof error.body === "string" ? error.body : JSON.stringify(error.body);
  const [, quoted] = /"message":\s*("(?:[^"\\]|\\.)*")/.exec(body ?? "") ?? [];
  return quoted ? JSON.parse(quoted) : `the API server answered ${error.code}`;
}

async function inTime<Value>(call: Promise<Value>, ms = CALL_MS): Promise<Value> {
  const done = new AbortController();
  const late = setTimeout(ms, undefined, { signal: done.signal }).then(() => {
    throw new Error(`the API server did not answer within ${ms / 1000} s`);
  });
  return Promise.race([call, late]).finally(() => done.abort());
}

function orNothing(error: unknown): undefined {
  if (httpStatusOf(error) !== 404) throw error;
}

export class Api {
  private readonly config = new KubeConfig();
  private readonly objects: KubernetesObjectApi;

  /** Uses `$KUBECONFIG`, or else the pod's service account. */
  constructor() {
    this.config.loadFromDefault();
    this.objects = KubernetesObjectApi.makeApiClient(this.config);
  }

  /** All its pages show the cluster at one moment. */
  async list<Item extends Stored>(kind: ApiKind, scope: ListScope): Promise<Listed<Item>> {
    const items: Item[] = [];
    let page: Listed<unknown> | undefined;
    do {
      const isCore = !kind.apiVersion.includes("/");
      page = await inTime(isCore ? this.corePage(kind, scope, page?.next) : this.customPage(kind, scope, page?.next));
      for (const item of page.items) items.push(item as Item);
    } while (page.next);
    return { items, version: page.version };
  }

  /** Reports each change after `resourceVersion`, and resolves when the server ends the watch. */
  async watch<Item extends Stored>(
    { apiVersion, plural }: ApiKind,
    { namespace, labelSelector }: ListScope,
    resourceVersion: string,
    onChange: (item: Item, isGone: boolean) => void,
  ): Promise<void> {
    const root = apiVersion.includes("/") ? "apis" : "api";
    const path = `/${root}/${apiVersion}${namespace ? `/namespaces/${namespace}` : ""}/${plural}`;
    const query = { resourceVersion, labelSelector, timeoutSeconds: WATCH_SECONDS };
    let watching: Promise<AbortController> | undefined;
    const ended = new Promise<void>((resolve, reject) => {
      const onEvent = (type: string, item: Item): void => {
        // An error, such as a version that is too old, is mended by the next list.
        if (type === "ERROR") resolve();
        else if (type !== "BOOKMARK") onChange(item, type === "DELETED");
      };
      watching = new Watch(this.config).watch(path, query, onEvent, (error) => (error ? reject(error) : resolve()));
      watching.catch(reject);
    });
    const stop = (): void => void watching?.then((request) => request.abort()).catch(() => {});
    return inTime(ended, WATCH_SECONDS * 1000 + CALL_MS).finally(stop);
  }

  /** Resolves to the generation that the object then has. */
  async apply(manifest: Manifest): Promise<number | undefined> {
    const strategy = PatchStrategy.ServerSideApply;
    const body = JSON.parse(JSON.stringify(manifest));
    const stored = await inTime(this.objects.patch(body, undefined, undefined, FIELD_MANAGER, true, strategy));
    return stored.metadata?.generation;
  }

  async remove({ apiVersion, kind }: ApiKind, { name, namespace }: Metadata): Promise<void> {
    await inTime(this.objects.delete({ apiVersion, kind, metadata: { name, namespace } })).catch(orNothing);
  }

  async writeStatus({ plural }: ApiKind, { name, namespace = "" }: Metadata, status: object): Promise<void> {
    const request = { group: GROUP, version: VERSION, plural, namespace, name };
    const body = [{ op: "add", path: "/status", value: status }];
    const asPatch = setHeaderOptions("Content-Type", PatchStrategy.JsonPatch);
    const client = this.config.makeApiClient(CustomObjectsApi);
    await inTime(client.patchNamespacedCustomObjectStatus({ ...request, body }, asPatch)).catch(orNothing);
  }

  /** Its values in base64, or undefined if there is no such Secret. */
  async readSecret(namespace: string, name: string): Promise<Readonly<Record<string, string>> | undefined> {
    const client = this.config.makeApiClient(CoreV1Api);
    const secret = await inTime(client.readNamespacedSecret({ namespace, name })).catch(orNothing);
    return secret && (secret.data ?? {});
  }

  readLease(namespace: string, name: string): Promise<V1Lease | undefined> {
    const client = this.config.makeApiClient(CoordinationV1Api);
    return inTime(client.readNamespacedLease({ namespace, name })).catch(orNothing);
  }

  /** Fails with a 409 if the Lease has changed since it was read. */
  writeLease(namespace: string, name: string, body: V1Lease): Promise<V1Lease> {
    const client = this.config.makeApiClient(CoordinationV1Api);
    if (!body.metadata?.resourceVersion) return inTime(client.createNamespacedLease({ namespace, body }));
    return inTime(client.replaceNamespacedLease({ namespace, name, body }));
  }

  private async corePage({ apiVersion, kind }: ApiKind, scope: ListScope, token?: string): Promise<Listed<unknown>> {
    const unset = [undefined, undefined, undefined, undefined] as const;
    const query = [...unset, scope.labelSelector, PAGE_ITEMS, token] as const;
    const { items, metadata } = await this.objects.list(apiVersion, kind, scope.namespace, ...query);
    return { items, version: metadata?.resourceVersion ?? "", next: metadata?._continue };
  }

  /** For these kinds the library's general client drops the token, so a list would end after its first page. */
  private async customPage(
    { apiVersion, plural }: ApiKind,
    scope: ListScope,
    token?: string,
  ): Promise<Listed<unknown>> {
    const [group = "", version = ""] = apiVersion.split("/");
    const { namespace, labelSelector } = scope;
    const request = { group, version, plural, labelSelector, limit: PAGE_ITEMS, _continue: token };
    const client = this.config.makeApiClient(CustomObjectsApi);
    const { items, metadata } = await (namespace
      ? client.listNamespacedCustomObject({ ...request, namespace })
      : client.listClusterCustomObject(request));
    return { items, version: metadata.resourceVersion, next: metadata.continue };
  }
}
