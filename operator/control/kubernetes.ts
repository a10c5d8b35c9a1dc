import * as k8s from "@kubernetes/client-node";
import { LRUCache } from "lru-cache";
import { pluralOf } from "../api/definitions.ts";
import { API_VERSION, GROUP, OPERATOR, VERSION } from "../api/names.ts";
import type { Manifest, Owner } from "../manifests/metadata.ts";
import type { SecretData } from "../manifests/secrets.ts";
import type { Reference } from "../steps/action.ts";
import type { Notice } from "../steps/events.ts";
import { unless } from "./api-errors.ts";
import type { Informers } from "./informers.ts";

/** The operator's reads and writes in one namespace. */
export class Kubernetes {
  readonly #namespace: string;
  readonly #informers: Informers;
  readonly #objects: k8s.KubernetesObjectApi;
  readonly #core: k8s.CoreV1Api;
  readonly #custom: k8s.CustomObjectsApi;
  /** For each object, what was last applied and the version that this gave. */
  readonly #applied = new LRUCache<string, Readonly<{ text: string; version?: string }>>({ max: 10_000 });

  constructor(config: k8s.KubeConfig, namespace: string, informers: Informers) {
    this.#namespace = namespace;
    this.#informers = informers;
    this.#objects = k8s.KubernetesObjectApi.makeApiClient(config);
    this.#core = config.makeApiClient(k8s.CoreV1Api);
    this.#custom = config.makeApiClient(k8s.CustomObjectsApi);
  }

  /** Not from the cache: a resize must never be decided on a spec that has since been reversed. */
  async readOwner<T extends Owner>(kind: T["kind"], name: string): Promise<T | undefined> {
    const owner = await unless<T>(404, this.#custom.getNamespacedCustomObject(this.#locate(kind, name)));
    return owner?.metadata.deletionTimestamp ? undefined : owner;
  }

  async readSecret(name: string): Promise<SecretData | undefined> {
    const secret = await unless(404, this.#core.readNamespacedSecret({ name, namespace: this.#namespace }));
    if (!secret) return undefined;
    const entries = Object.entries(secret.data ?? {});
    return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
  }

  /** Resolves to whether the cache's copy is now out of date. Skips an object that neither side has touched. */
  async apply(object: Manifest): Promise<boolean> {
    const key = `${object.kind}/${object.metadata.name}`;
    const text = JSON.stringify(object);
    const last = this.#applied.get(key);
    const cached = this.#informers.versionOf(object.kind, object.metadata.name, this.#namespace);
    if (last?.text === text && cached !== undefined && last.version === cached) return false;
    const strategy = k8s.PatchStrategy.ServerSideApply;
    const { metadata } = await this.#objects.patch(object, undefined, undefined, OPERATOR, true, strategy);
    this.#applied.set(key, { text, version: metadata.resourceVersion });
    return metadata.resourceVersion !== cached;
  }

  /** An object that somebody has made beforehand only gets the labels, by which the caches find it. */
  async create(object: Manifest): Promise<void> {
    const created = await unless(409, this.#objects.create(object, undefined, undefined, OPERATOR));
    const { apiVersion, kind, metadata } = object;
    if (!created) await this.patch({ apiVersion, kind, metadata });
  }

  /** A conflict means that the object has changed, and so that another pass is on its way. */
  async patch(object: Manifest): Promise<void> {
    const strategy = k8s.PatchStrategy.MergePatch;
    await unless(409, this.#objects.patch(this.#here(object), undefined, undefined, OPERATOR, undefined, strategy));
  }

  /** Fails unless the object is still of this version, or with none does not exist. Gives its new version. */
  async replace(object: Manifest, resourceVersion: string | undefined): Promise<string | undefined> {
    const none = undefined;
    const conditional = { ...object, metadata: { ...object.metadata, resourceVersion } };
    const written = await (resourceVersion
      ? this.#objects.patch(conditional, none, none, OPERATOR, none, k8s.PatchStrategy.MergePatch)
      : this.#objects.create(object, none, none, OPERATOR));
    return written.metadata.resourceVersion;
  }

  /** Resolves to false if the object is gone already, or another has taken its name. */
  async delete(object: Reference): Promise<boolean> {
    const options = { preconditions: { uid: object.metadata.uid }, propagationPolicy: "Background" };
    const none = undefined;
    const request = this.#objects.delete(this.#here(object), none, none, none, none, none, options);
    return (await unless(404, unless(409, request))) !== undefined;
  }

  async writeStatus({ kind, metadata: { name, uid } }: Owner, status: object): Promise<void> {
    const body = { apiVersion: API_VERSION, kind, metadata: { name, uid }, status };
    await this.#custom.patchNamespacedCustomObjectStatus(
      { ...this.#locate(kind, name), body, fieldManager: OPERATOR, force: true },
      k8s.setHeaderOptions("Content-Type", k8s.PatchStrategy.ServerSideApply),
    );
  }

  async recordEvent({ apiVersion, kind, metadata: { name, namespace, uid } }: Owner, notice: Notice): Promise<void> {
    const now = new Date();
    const body: k8s.CoreV1Event = {
      ...notice,
      metadata: { generateName: `${name}.` },
      involvedObject: { apiVersion, kind, name, namespace, uid },
      source: { component: OPERATOR },
      count: 1,
      firstTimestamp: now,
      lastTimestamp: now,
    };
    await this.#core.createNamespacedEvent({ namespace, body });
  }

  #here<T extends Reference>(object: T): T {
    return { ...object, metadata: { ...object.metadata, namespace: this.#namespace } };
  }

  #locate(kind: string, name: string): k8s.CustomObjectsApiGetNamespacedCustomObjectRequest {
    return { group: GROUP, version: VERSION, namespace: this.#namespace, plural: pluralOf(kind), name };
  }
}
