import { text } from "node:stream/consumers";
import type { S3Client, S3ClientConfig } from "@aws-sdk/client-s3";
import { parse as parseIni } from "ini";
import { SqlError, SQLSTATE } from "../../../../proto/errors.ts";
import { createS3Client } from "../../../../runtime/s3.ts";
import { bodyOf, get, statusError } from "../../io/http.ts";
import { readLocalFile } from "../../io/local-file.ts";
import type { ForeignTable, Options } from "../../wrapper.ts";
import { badLocation, toHttpUrl } from "./protocol.ts";

const PARAMETERS = ["region", "config", "config_server", "section"];

export type S3Location = Readonly<{ endpoint: string; bucket: string; prefix: string; parameters: Options }>;

/** `s3://endpoint[:port]/bucket/[prefix] [region=...] [config=... | config_server=...] [section=...]` */
export function parseS3Location(location: string): S3Location {
  const [address, ...settings] = location.trim().split(/\s+(?=\w+=)/);
  const [, endpoint, bucket, prefix = ""] = /^s3:\/\/([^/@]+)\/([^/]+)(?:\/(.*))?$/is.exec(address) ?? [];
  if (!bucket)
    throw badLocation(
      "S3's is s3://endpoint/bucket/prefix",
      "For example: s3://s3.us-west-2.amazonaws.com/sales/2024/",
    );
  const parameters = Object.fromEntries(settings.map((setting) => setting.split(/=(.*)/s, 2))) as Options;
  const unknown = Object.keys(parameters).find((name) => !PARAMETERS.includes(name));
  if (unknown)
    throw badLocation(`"${unknown}" is not one of ${PARAMETERS.join(", ")}`, "Credentials go in a user mapping.");
  return { endpoint, bucket, prefix, parameters };
}

export function isOn(value: string | undefined): boolean {
  return /^(true|on|yes|t|y|1)$/i.test(value ?? "");
}

/** Whether the table is to act as the process itself, such as a pod's service account. */
export function usesOwnIdentity({ options, serverOptions, isServerOwnedBySuperuser }: ForeignTable): boolean {
  if (!isOn(options.use_default_credentials)) return false;
  if (isServerOwnedBySuperuser && isOn(serverOptions.use_default_credentials)) return true;
  const message = "use_default_credentials must be an option of a server that a superuser owns";
  throw new SqlError(SQLSTATE.insufficientPrivilege, message);
}

/** Settings come from the user mapping, then the configuration file, then the table and server. */
export async function connectS3(
  { endpoint, parameters }: S3Location,
  table: ForeignTable,
  signal: AbortSignal,
): Promise<Readonly<{ client: S3Client; settings: Options }>> {
  const settings: Options = { ...table.options, ...(await readConfig(parameters, signal)), ...table.userOptions };
  const { accessid, secret, token } = settings;
  const isAnonymous = isOn(settings.anonymous);
  if (!(accessid && secret) && !isAnonymous && !usesOwnIdentity(table)) {
    throw new SqlError(SQLSTATE.insufficientPrivilege, "there are no credentials for S3", {
      hint: "Give accessid and secret in a user mapping or in the file that config= names, or set anonymous 'true'.",
    });
  }
  const config: S3ClientConfig = {
    endpoint: toHttpUrl(`s3://${endpoint}`, isOn(settings.encryption ?? "true")).origin,
    region:
      parameters.region ?? settings.region ?? /^s3[.-]([a-z0-9-]+)\.amazonaws\.com/.exec(endpoint)?.[1] ?? "us-east-1",
    forcePathStyle: true,
    requestHandler: { httpsAgent: { keepAlive: true, rejectUnauthorized: isOn(settings.verifycert ?? "true") } },
    ...(accessid && secret
      ? { credentials: { accessKeyId: accessid, secretAccessKey: secret, sessionToken: token || undefined } }
      : isAnonymous && {
          credentials: { accessKeyId: "", secretAccessKey: "" },
          signer: { sign: async (request) => request },
        }),
  };
  return { client: await createS3Client(config, signal), settings };
}

async function readConfig(
  { config, config_server, section = "default" }: Options,
  signal: AbortSignal,
): Promise<Options> {
  if (config === undefined && config_server === undefined) return {};
  const content = await text(
    config === undefined ? fetchConfig(config_server!, signal) : readLocalFile(config, signal),
  );
  const found: unknown = section
    .split(".")
    .reduce((level, name) => level?.[name], parseIni(content.replace(/^\ufeff/, "")));
  if (typeof found !== "object" || found === null) {
    throw new SqlError(SQLSTATE.invalidParameterValue, `the S3 configuration has no section "${section}"`);
  }
  return Object.fromEntries(Object.entries(found).map(([name, value]) => [name, String(value)]));
}

async function* fetchConfig(address: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  const url = toHttpUrl(address, /^https/i.test(address));
  const response = await get(url, { signal });
  if (response.statusCode !== 200) throw statusError(response, url);
  yield* bodyOf(response, url, signal);
}
