// Parsers for the values of flags.
import { resolve } from "node:path";
import bytes from "bytes";
import { InvalidArgumentError } from "commander";
import ms from "ms";

export type Endpoint = Readonly<{ host: string; port: number }>;

const SMALLEST_MEMORY = 128 * 2 ** 20;

export function count(least: number, most = 1024): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** Port 0 picks a free one. */
export const port = count(0, 65_535);

export function size(text: string): number {
  const parsed = /^[\d.]+ ?[kmgt]b$/i.test(text) ? bytes.parse(text) : null;
  if (parsed !== null && parsed >= SMALLEST_MEMORY) return parsed;
  throw new InvalidArgumentError(`Give a size of at least ${bytes(SMALLEST_MEMORY)}, such as 512MB or 4GB.`);
}

/** In milliseconds. */
export function age(text: string): number {
  const parsed = /^[\d.]+ ?[a-z]+$/i.test(text) ? ms(text as ms.StringValue) : undefined;
  // A bare "m" is minutes to the library, and months to many who keep backups.
  if (parsed && !/[\d ]m$/i.test(text)) return parsed;
  throw new InvalidArgumentError("Give an age such as 90min, 36h, 30d or 8w.");
}

/** A backup's destination. The processes of a local cluster do not run where the command does. */
export function locate(location: string): string {
  return /^\w+:\/\//.test(location) ? location : resolve(location);
}

export function endpoints(text: string): Endpoint[] {
  return text.split(",").map((address) => {
    const [, host, number] = /^\[?(.+?)\]?:(\d+)$/.exec(address.trim()) ?? [];
    if (!host) throw new InvalidArgumentError(`"${address}" is not host:port.`);
    return { host, port: port(number) };
  });
}

export function setting(text: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const [, name, value] = /^([\w.]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError(`"${text}" is not name=value.`);
  return { ...earlier, [name]: value };
}

/** As `setting`, for a name that may hold anything. */
export function assignment(text: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const [, name, value] = /^(.+)=(.+)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError(`"${text}" is not name=value.`);
  return { ...earlier, [name]: value };
}

export function settings(text: string): Record<string, string> {
  try {
    const parsed: unknown = JSON.parse(text);
    return Object.fromEntries(Object.entries(parsed as object).map(([name, value]) => [name, String(value)]));
  } catch {
    throw new InvalidArgumentError('Give a JSON object of strings, such as {"work_mem":"8MB"}.');
  }
}
