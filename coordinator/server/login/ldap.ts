// Checks a password against a directory, with the options of PostgreSQL's `ldap` method.
import { isIPv6 } from "node:net";
import { Client, Filter, FilterParser, ResultCodeError } from "ldapts";

const SEARCH_OPTIONS = ["ldapbasedn", "ldapbinddn", "ldapbindpasswd", "ldapsearchattribute", "ldapsearchfilter"];
export const LDAP_OPTIONS: readonly string[] = [
  ...["ldapserver", "ldapport", "ldapscheme", "ldaptls", "ldapurl", "ldapprefix", "ldapsuffix"],
  ...SEARCH_OPTIONS,
];

const TIMEOUT_MS = 10_000;
const SCOPES = ["base", "one", "sub"] as const;
/** Characters that would make a user's name part of a DN's structure. */
const DN_SPECIALS = /[,+"<>;=\\]|^[ #]| $/g;

export type LdapOptions = Readonly<{
  /** Tried in order until one answers. */
  servers: readonly Readonly<{ url: string; host: string }>[];
  startsTls: boolean;
  /** The user's DN is either these around its name, or is searched for. */
  around?: readonly [prefix: string, suffix: string];
  search?: Readonly<{ base: string; scope: (typeof SCOPES)[number]; filter: string; dn?: string; password?: string }>;
}>;

export function readLdapOptions(given: Readonly<Record<string, string | undefined>>): LdapOptions {
  const options = { ...(given.ldapurl !== undefined && optionsOfUrl(given.ldapurl)), ...given };
  const { ldapserver = "", ldapscheme = "ldap", ldapport, ldapprefix, ldapsuffix, ldapbasedn, ldaptls = "0" } = options;
  if (ldapserver.trim() === "") throw new Error("ldap needs ldapserver or ldapurl");
  if (!/^ldaps?$/.test(ldapscheme)) throw new Error("ldapscheme must be ldap or ldaps");
  if (!/^[01]$/.test(ldaptls)) throw new Error("ldaptls must be 0 or 1");
  const servers = ldapserver
    .trim()
    .split(/\s+/)
    .map((server) => {
      const url = `${ldapscheme}://${isIPv6(server) ? `[${server}]` : server}${ldapport ? `:${ldapport}` : ""}`;
      if (!URL.canParse(url)) throw new Error(`"${url}" is not a server and a port`);
      return { url, host: new URL(url).hostname.replace(/^\[|\]$/g, "") };
    });
  const common = { servers, startsTls: ldaptls === "1" };
  if (ldapprefix !== undefined || ldapsuffix !== undefined) {
    const other = SEARCH_OPTIONS.find((name) => options[name] !== undefined);
    if (other) throw new Error(`${other} cannot be used with ldapprefix or ldapsuffix`);
    return { ...common, around: [ldapprefix ?? "", ldapsuffix ?? ""] };
  }
  if (ldapbasedn === undefined) throw new Error("ldap needs ldapbasedn, ldapprefix or ldapsuffix");
  const { ldapsearchattribute: attribute, ldapsearchfilter, ldapbinddn: dn, ldapbindpasswd: password } = options;
  if (attribute && ldapsearchfilter) throw new Error("ldapsearchattribute cannot be used with ldapsearchfilter");
  const filter = ldapsearchfilter ?? `(${attribute ?? "uid"}=$username)`;
  FilterParser.parseString(filter);
  const scope = SCOPES.find((each) => each === (options.scope ?? "sub"));
  if (!scope) throw new Error(`the scope in ldapurl must be ${SCOPES.join(", ")}`);
  return { ...common, search: { base: ldapbasedn, scope, filter, dn, password } };
}

/** `ldap[s]://host[:port]/basedn[?attribute[?scope[?filter]]]` */
function optionsOfUrl(text: string): Record<string, string | undefined> {
  const { protocol, hostname, port, pathname, search } = new URL(text);
  const parts = (pathname.slice(1) + search).split("?").map((part) => decodeURIComponent(part) || undefined);
  const [ldapbasedn, attributes, scope = "base", ldapsearchfilter] = parts;
  return {
    ...{ ldapscheme: protocol.slice(0, -1), ldapserver: hostname, ldapport: port },
    ...{ ldapbasedn, ldapsearchattribute: attributes?.split(",")[0], scope, ldapsearchfilter },
  };
}

/** Throws why the login fails, which is for the log and not for the client. */
export async function checkWithLdap(options: LdapOptions, user: string, password: string): Promise<void> {
  // A directory takes an empty password for an anonymous login, and accepts it.
  if (password === "") throw new Error("the password is empty");
  const failures: string[] = [];
  for (const { url, host } of options.servers) {
    const client = new Client({ url, timeout: TIMEOUT_MS, connectTimeout: TIMEOUT_MS });
    try {
      if (options.startsTls) await client.startTLS({ host });
      return await client.bind(await findDn(client, options, user), password);
    } catch (error) {
      failures.push(`${url}: ${error instanceof ResultCodeError ? error.name : (error as Error).message}`);
      if (error instanceof ResultCodeError || error instanceof NoSingleEntry) break;
    } finally {
      await client.unbind().catch(() => undefined);
    }
  }
  throw new Error(failures.join("; "));
}

class NoSingleEntry extends Error {}

async function findDn(client: Client, { around = ["", ""], search }: LdapOptions, user: string): Promise<string> {
  if (!search) return around.join(user.replace(DN_SPECIALS, "\\$&"));
  if (search.dn) await client.bind(search.dn, search.password);
  const filter = search.filter.replaceAll("$username", () => Filter.escape(user));
  const { searchEntries } = await client.search(search.base, { scope: search.scope, filter, attributes: ["1.1"] });
  if (searchEntries.length === 1) return searchEntries[0].dn;
  throw new NoSingleEntry(`${searchEntries.length} entries match the user`);
}
