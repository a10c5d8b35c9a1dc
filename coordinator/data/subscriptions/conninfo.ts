// libpq's connection strings, in both of their forms.
import { SqlError, SQLSTATE, unsupported } from "../../../proto/errors.ts";

const KEYWORDS = [
  ...["host", "hostaddr", "port", "dbname", "user", "password", "application_name", "connect_timeout"],
  ...["sslmode", "sslrootcert", "sslcert", "sslkey"],
];
const SSL_MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const PAIR = /\s*([^\s=]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?!')(?:[^\s\\]|\\.)*))\s*/gsy;

export type Conninfo = Readonly<Partial<Record<string, string>>>;

/** No error quotes the text, since any part of a malformed one may be the password. */
export function parseConninfo(text: string): Conninfo {
  const pairs = /^postgres(ql)?:\/\//.test(text) ? readUri(text) : readPairs(text);
  if (!pairs.every(([keyword]) => KEYWORDS.includes(keyword))) {
    throw unsupported("an option of the connection string", { hint: `The options are ${KEYWORDS.join(", ")}.` });
  }
  const conninfo: Conninfo = Object.fromEntries(pairs.filter(([, value]) => value !== ""));
  if (conninfo.sslmode && !SSL_MODES.includes(conninfo.sslmode)) throw malformed("sslmode has no such value");
  if (conninfo.host?.includes(",")) throw unsupported("a connection string with several hosts");
  return conninfo;
}

/** What the catalog shows, and so psql and pg_dump. */
export function withoutPassword(conninfo: Conninfo): string {
  const quoted = (value: string): string => (/[\s'\\]/.test(value) ? `'${value.replace(/['\\]/g, "\\$&")}'` : value);
  return Object.entries(conninfo)
    .map(([keyword, value]) => `${keyword}=${keyword === "password" ? "********" : quoted(value!)}`)
    .join(" ");
}

function readPairs(text: string): [string, string][] {
  const matches = [...text.matchAll(PAIR)];
  const read = matches.reduce((length, [whole]) => length + whole.length, 0);
  if (text.slice(read).trim() !== "") throw malformed("it is not a list of keyword=value");
  return matches.map(([, keyword, quoted, bare]) => [keyword, (quoted ?? bare).replace(/\\(.)/gs, "$1")]);
}

function readUri(text: string): [string, string][] {
  try {
    const { hostname, port, username, password, pathname, search } = new URL(text);
    const parts = { host: hostname.replace(/^\[|\]$/g, ""), port, user: username, password, dbname: pathname.slice(1) };
    const options = search === "" ? [] : search.slice(1).split("&");
    return [...Object.entries(parts), ...options.map((option) => option.split(/=(.*)/s))].map(([keyword, value]) => [
      decodeURIComponent(keyword),
      decodeURIComponent(value ?? ""),
    ]);
  } catch {
    throw malformed("it is not a valid URI");
  }
}

function malformed(why: string): SqlError {
  return new SqlError(SQLSTATE.syntaxError, `invalid connection string syntax: ${why}`);
}
