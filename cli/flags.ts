// Parsers for the values of flags.
import bytes from "bytes";
import { InvalidArgumentError } from "commander";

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
