/** An inet is held as its canonical text, which shows no mask that covers the whole address. */
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { Value } from "../form.ts";
import { choose, literal } from "../sql.ts";
import { direct, strict, type Functions } from "./definition.ts";

const IPV4_BITS = 32;

const isIpv6 = (address: DuckSql): DuckSql => duck`contains(${address}, ':')`;
const numbersFrom = (first: number, count: number): string =>
  `(?:${Array.from({ length: count }, (_, at) => first + at).join("|")})`;

/** The texts of all that lies in a network are a pattern. Undefined unless the network is a constant of IPv4. */
function isWithin(address: Value, { constant }: Value, mayEqual: boolean): DuckSql | undefined {
  if (!constant || constant.includes(":")) return undefined;
  const [dotted, mask = IPV4_BITS] = constant.split("/");
  const shortestMask = Number(mask) + (mayEqual ? 0 : 1);
  if (shortestMask > IPV4_BITS) return undefined;
  const octets = dotted.split(".").map((octet, at) => {
    const count = 2 ** Math.max(0, 8 * (at + 1) - Number(mask));
    return count >= 256 ? String.raw`\d+` : numbersFrom(Number(octet) & -count, count);
  });
  const masks = numbersFrom(shortestMask, IPV4_BITS + 1 - shortestMask);
  return duck`regexp_full_match(${address.sql}, ${literal(`${octets.join(String.raw`\.`)}(?:/${masks})?`)})`;
}

export const ADDRESS_FUNCTIONS: Functions = {
  "network_sub(inet,inet)": ([address, network]) => isWithin(address, network, false),
  "network_subeq(inet,inet)": ([address, network]) => isWithin(address, network, true),
  "network_sup(inet,inet)": ([network, address]) => isWithin(address, network, false),
  "network_supeq(inet,inet)": ([network, address]) => isWithin(address, network, true),
  "host(inet)": direct((x) => duck`split_part(${x}, '/', 1)`),
  "family(inet)": strict((x) => choose(isIpv6(x), duck`6`, duck`4`)),
  "text(inet)": strict((x) =>
    choose(duck`contains(${x}, '/')`, x, duck`${x} || ${choose(isIpv6(x), duck`'/128'`, duck`'/32'`)}`),
  ),
};
