import { lookup, lookupService } from "node:dns/promises";
import { BlockList, isIPv4 } from "node:net";
import { networkInterfaces } from "node:os";
import type { Rule, Word } from "./rules.ts";

export type Attempt = Readonly<{
  address: string;
  isEncrypted: boolean;
  database: string;
  user: string;
  /** The user and all roles that it is a member of. */
  roles(): Promise<readonly string[]>;
}>;

/** The first rule that applies. */
export async function findRule(rules: readonly Rule[], attempt: Attempt): Promise<Rule | undefined> {
  const { address, isEncrypted, database, user } = attempt;
  let roles: Promise<readonly string[]> | undefined;
  let hostName: Promise<string | undefined> | undefined;
  const isMember = async (role: string): Promise<boolean> => (await (roles ??= attempt.roles())).includes(role);

  const fitsDatabase = async (word: Word): Promise<boolean> => {
    const keyword = keywordOf(word);
    if (keyword === "sameuser") return database === user;
    if (keyword === "samerole" || keyword === "samegroup") return isMember(database);
    return keyword !== "replication" && fitsName(word, database);
  };
  const fitsRole = async (word: Word): Promise<boolean> =>
    keywordOf(word).startsWith("+") ? isMember(word.text.slice(1)) : fitsName(word, user);
  const fitsAddress = async ({ network, address: word }: Rule): Promise<boolean> => {
    const keyword = keywordOf(word);
    // The list would take an IPv4 address to be within ::/0.
    if (network)
      return isIPv4(word.text.split("/")[0]) === isIPv4(address) && network.check(address, familyOf(address));
    if (keyword === "all") return true;
    if (keyword === "samehost" || keyword === "samenet") return ownNetworks(keyword).check(address, familyOf(address));
    const [name, wanted] = [await (hostName ??= confirmedName(address)), word.text.toLowerCase()];
    return name !== undefined && (wanted.startsWith(".") ? name.endsWith(wanted) : name === wanted);
  };

  for (const rule of rules) {
    if (rule.type === "hostgssenc" || rule.type === (isEncrypted ? "hostnossl" : "hostssl")) continue;
    if (!(await fitsAddress(rule))) continue;
    if ((await some(rule.databases, fitsDatabase)) && (await some(rule.roles, fitsRole))) return rule;
  }
  return undefined;
}

async function some(words: readonly Word[], fits: (word: Word) => Promise<boolean>): Promise<boolean> {
  for (const word of words) if (await fits(word)) return true;
  return false;
}

function keywordOf({ text, isQuoted }: Word): string {
  return isQuoted ? "" : text;
}

function fitsName(word: Word, name: string): boolean {
  return word.pattern ? word.pattern.test(name) : keywordOf(word) === "all" || word.text === name;
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIPv4(address) ? "ipv4" : "ipv6";
}

function ownNetworks(keyword: "samehost" | "samenet"): BlockList {
  const own = new BlockList();
  for (const { address, cidr } of Object.values(networkInterfaces()).flatMap((each) => each ?? [])) {
    if (keyword === "samenet" && cidr) own.addSubnet(address, Number(cidr.split("/")[1]), familyOf(address));
    else own.addAddress(address, familyOf(address));
  }
  return own;
}

/** Whoever owns an address chooses its name, so the name must lead back to it. */
async function confirmedName(address: string): Promise<string | undefined> {
  try {
    const { hostname } = await lookupService(address, 0);
    const found = await lookup(hostname, { all: true });
    return found.some((each) => each.address === address) ? hostname.toLowerCase() : undefined;
  } catch {
    return undefined;
  }
}
