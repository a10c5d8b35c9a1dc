// Reads login rules in the form of PostgreSQL's pg_hba.conf.
import { BlockList, isIP } from "node:net";
import { PASSWORD_METHODS } from "../../context/host/directory.ts";
import { LDAP_OPTIONS, readLdapOptions, type LdapOptions } from "./ldap.ts";

/** A quoted word is never a keyword or a group. */
export type Word = Readonly<{ text: string; isQuoted: boolean; pattern?: RegExp }>;

const METHODS = ["trust", "reject", "cert", "ldap", ...PASSWORD_METHODS] as const;
const TYPES = ["host", "hostssl", "hostnossl", "hostgssenc", "hostnogssenc"] as const;

export type Rule = Readonly<{
  line: number;
  type: (typeof TYPES)[number];
  databases: readonly Word[];
  roles: readonly Word[];
  /** Without `network`, a keyword or a host's name. */
  address: Word;
  network?: BlockList;
  method: (typeof METHODS)[number];
  options: Readonly<Record<string, string>>;
  /** What a client's certificate must prove, beside the method. */
  certificate?: "verify-ca" | "verify-full";
  ldap?: LdapOptions;
}>;

const FIELD = /#.*|(?:"[^"]*"|,\s*|[^\s"#])+|"/g;
const WORD = /(?:"[^"]*"|[^\s",])+/g;

/** Throws an error that names the line. */
export function parseRules(text: string): Rule[] {
  if (text.includes("\0")) throw new Error("it holds a NUL byte: save it as UTF-8, and not as UTF-16");
  const rules: Rule[] = [];
  let [pending, line] = ["", 1];
  for (const [index, each] of [...text.replace(/^\ufeff/, "").split(/\r\n?|\n/), ""].entries()) {
    pending += each.replace(/\\$/, "");
    if (each.endsWith("\\")) continue;
    try {
      const fields = fieldsOf(pending);
      // Clients never come through a Unix socket.
      if (fields.length > 0 && fields[0][0].text !== "local") rules.push(parseRule(fields, line));
    } catch (cause) {
      throw new Error(`line ${line}: ${(cause as Error).message}`, { cause });
    }
    [pending, line] = ["", index + 2];
  }
  if (rules.length === 0) throw new Error("it has no rule for network connections, so nobody could log in");
  return rules;
}

function fieldsOf(line: string): Word[][] {
  const fields = (line.match(FIELD) ?? []).filter((field) => !field.startsWith("#"));
  if (fields.includes('"')) throw new Error("a quote is not closed");
  return fields.map((field) => {
    const words = field.match(WORD);
    if (!words) throw new Error("a comma stands alone");
    return words.map((word) => ({
      text: word.replace(/"((?:[^"]|"")*)"/g, (_, inner: string) => inner.replaceAll('""', '"')),
      isQuoted: word.startsWith('"'),
    }));
  });
}

function parseRule(fields: Word[][], line: number): Rule {
  const list = (what: string): Word[] => {
    const field = fields.shift();
    if (!field) throw new Error(`the ${what} is missing`);
    return field;
  };
  const single = (what: string): Word => {
    const [word, other] = list(what);
    if (other) throw new Error(`there can be only one ${what}`);
    return word;
  };
  const type = oneOf(TYPES, single("connection type").text, "connection type");
  const [databases, roles] = [list("database").map(nameOf), list("role").map(nameOf)];
  const address = single("address");
  const network = networkOf(address.text, () => single("netmask").text);
  const method = oneOf(METHODS, single("method").text, "method");
  const known = ["clientcert", "clientname", ...(method === "ldap" ? LDAP_OPTIONS : [])];
  const options = Object.fromEntries(
    fields.flat().map(({ text }) => {
      const [name, value] = text.split(/=(.*)/s, 2);
      // The word may be part of a password that lacks its quotes.
      if (value === undefined) throw new Error("an option is not name=value: quote a value with blanks or commas");
      return [oneOf(known, name, "option"), value];
    }),
  );
  const { clientcert = method === "cert" ? "verify-full" : undefined, clientname = "CN" } = options;
  oneOf(["CN", "DN"], clientname, "clientname");
  const proofs = method === "cert" ? (["verify-full"] as const) : (["verify-ca", "verify-full"] as const);
  const certificate = clientcert === undefined ? undefined : oneOf(proofs, clientcert, "clientcert");
  if (certificate && type !== "hostssl") throw new Error('only a "hostssl" rule can ask for a certificate');
  const ldap = method === "ldap" ? readLdapOptions(options) : undefined;
  return { line, type, databases, roles, address, network, method, options, certificate, ldap };
}

function oneOf<Choice extends string>(choices: readonly Choice[], given: string, what: string): Choice {
  const choice = choices.find((each) => each === given);
  if (choice) return choice;
  throw new Error(`the ${what} "${given}" is not supported: use ${choices.join(", ")}`);
}

function nameOf(word: Word): Word {
  if (!word.isQuoted && word.text.startsWith("@")) throw new Error("a list in another file is not supported");
  if (!word.text.startsWith("/")) return word;
  // JavaScript would read these, and match other names than PostgreSQL does.
  if (/\[[:.=]|\\[AZmMyYbB]/.test(word.text)) throw new Error(`the regular expression "${word.text}" is not supported`);
  return { ...word, pattern: new RegExp(word.text.slice(1), "su") };
}

function networkOf(address: string, readMask: () => string): BlockList | undefined {
  const [ip, given] = address.split(/\/(.*)/s, 2);
  if (!isIP(ip)) {
    if (given === undefined && /^[\w.-]*[a-z][\w.-]*$/i.test(ip)) return undefined;
    throw new Error(`"${address}" is neither an address with its mask nor a host's name`);
  }
  const length = given ?? prefixLength(readMask());
  if (!/^\d+$/.test(length) || Number(length) > (isIP(ip) === 4 ? 32 : 128)) {
    throw new Error(`"${address}" needs a mask, as in 10.0.0.0/8`);
  }
  const network = new BlockList();
  network.addSubnet(ip, Number(length), isIP(ip) === 4 ? "ipv4" : "ipv6");
  return network;
}

/** Empty unless the mask is all ones and then all zeros. */
function prefixLength(mask: string): string {
  if (!isIP(mask) || /::./.test(mask)) return "";
  const [separator, radix, width] = isIP(mask) === 4 ? [".", 10, 8] : [":", 16, 16];
  const groups = mask.split(separator).map((group) => parseInt(group || "0", radix));
  const bits = groups.map((group) => group.toString(2).padStart(width, "0")).join("");
  return /^1*0*$/.test(bits) ? String(bits.lastIndexOf("1") + 1) : "";
}
