// A client of an Iceberg REST catalog.
import { text } from "node:stream/consumers";
import type { IcebergError, IcebergRestCatalog } from "iceberg-js";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { bodyOf, describeUrl, get, send, statusError } from "../../io/http.ts";
import type { ForeignTable, Options } from "../../wrapper.ts";
import type { Loaded } from "./locate.ts";
import { checkVersion, quoteSnapshotIds, type Metadata } from "./metadata.ts";
import type { StoreSettings } from "./store.ts";

/** They say where credentials go, so only a server may have them. */
export const CATALOG_OPTIONS = ["catalog_uri", "warehouse", "oauth_uri", "oauth_scope", "s3_endpoint"];

const STATUS_CODES: Readonly<Record<number, string | undefined>> = {
  401: SQLSTATE.insufficientPrivilege,
  403: SQLSTATE.insufficientPrivilege,
  404: SQLSTATE.undefinedObject,
};

export type Catalog = Readonly<{
  tablesIn(namespace: string): Promise<string[]>;
  load(namespace: string, name: string): Promise<Loaded>;
}>;

export function readsFiles({ serverOptions }: ForeignTable): boolean {
  return serverOptions.location_prefix?.startsWith("file:") ?? false;
}

/** A namespace has dots between its levels. */
export async function connectCatalog(table: ForeignTable, signal: AbortSignal): Promise<Catalog> {
  const { catalog_uri: baseUrl = "", warehouse } = table.serverOptions;
  const { IcebergRestCatalog: Client } = await import("iceberg-js");
  const token = table.userOptions.catalog_token ?? (await requestToken(table, signal));
  const connect = (named?: string): IcebergRestCatalog =>
    new Client({
      baseUrl,
      warehouse: named,
      auth: token === undefined ? undefined : { type: "bearer", token },
      accessDelegation: table.userOptions.accessid === undefined ? ["vended-credentials"] : undefined,
      fetch: (address, request) => fetchJson(new URL(String(address)), request?.headers, signal),
    });
  const failed = ({ status, message, details }: IcebergError): never => {
    if (details instanceof SqlError) throw details;
    const code = STATUS_CODES[status] ?? SQLSTATE.connectionException;
    throw new SqlError(code, `the Iceberg catalog answered ${status}: ${message}`);
  };
  const first = connect(warehouse);
  const { defaults, overrides } = await first.loadConfig().catch(failed);
  // The library uses the catalog's prefix only if it was given a warehouse, and takes that for one if there is none.
  const hasPrefix = !!(overrides?.prefix ?? defaults?.prefix);
  const client = hasPrefix && warehouse !== undefined ? first : connect(hasPrefix ? "" : undefined);
  return {
    async tablesIn(namespace) {
      const names: string[] = [];
      let pageToken: string | undefined;
      do {
        const page = await client.listTables({ namespace: namespace.split(".") }, { pageToken }).catch(failed);
        names.push(...page.identifiers.map(({ name }) => name));
        pageToken = page.nextPageToken;
      } while (pageToken);
      return names;
    },
    async load(namespace, name) {
      const result = (await client.loadTableResult({ namespace: namespace.split("."), name }).catch(failed))!;
      const metadata = checkVersion(result.metadata as unknown as Metadata, `${namespace}.${name}`);
      const vended = result["storage-credentials"]?.find(({ prefix }) => metadata.location.startsWith(prefix));
      const config = { ...defaults, ...overrides, ...result.config, ...vended?.config };
      return { metadata, settings: { mayReadFiles: readsFiles(table), s3: s3Settings(table, config) } };
    },
  };
}

/** The server's and the user's own settings win over the catalog's. */
function s3Settings({ options, userOptions }: ForeignTable, config: Options): StoreSettings["s3"] {
  const region = options.region ?? config["s3.region"] ?? config["client.region"] ?? "us-east-1";
  const { host, protocol } = new URL(
    options.s3_endpoint ?? config["s3.endpoint"] ?? `https://s3.${region}.amazonaws.com`,
  );
  const [accessid, secret, token] = ["access-key-id", "secret-access-key", "session-token"].map(
    (key) => config[`s3.${key}`],
  );
  const credentials = userOptions.accessid === undefined && accessid !== undefined && { accessid, secret, token };
  return {
    endpoint: host,
    parameters: "",
    options: { region, encryption: String(protocol === "https:"), ...credentials },
  };
}

async function fetchJson(url: URL, headers: unknown, signal: AbortSignal): Promise<Response> {
  const named = Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  const response = await get(url, { headers: Object.fromEntries(named), signal });
  if (!response.headers["content-type"]?.includes("json"))
    throw statusError(response, url, "that is not a catalog's JSON");
  const body = quoteSnapshotIds(await text(bodyOf(response, url, signal)));
  return new Response(body, { status: response.statusCode, headers: { "Content-Type": "application/json" } });
}

/** OAuth's grant for a client's own credentials. */
async function requestToken(
  { serverOptions, userOptions }: ForeignTable,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { client_id, client_secret } = userOptions;
  if (client_id === undefined || client_secret === undefined) return undefined;
  const { catalog_uri: base, oauth_uri: address, oauth_scope: scope = "catalog" } = serverOptions;
  const url = new URL(address ?? `${base!.replace(/\/$/, "")}/v1/oauth/tokens`);
  const body = Buffer.from(
    String(new URLSearchParams({ grant_type: "client_credentials", client_id, client_secret, scope })),
  );
  const headers = { "Content-Type": "application/x-www-form-urlencoded" };
  const response = await send(url, { method: "POST", headers, body, signal });
  if (response.statusCode !== 200) throw statusError(response, url);
  const [, token] = /"access_token"\s*:\s*("[^"]*")/.exec(await text(bodyOf(response, url, signal))) ?? [];
  if (!token) throw new SqlError(SQLSTATE.connectionException, `${describeUrl(url)} gave no access token`);
  return JSON.parse(token) as string;
}
