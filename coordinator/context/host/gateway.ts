// Runs statements inside a role's gateway (schema/gateways.sql). Parsing, binding, planning and even describing a
// statement can call a user's function, so all that happens outside is the reading of rows that are already stored.
import { parseSync } from "libpg-query";
import { unsupported } from "../../../proto/errors.ts";
import { deparsed, pg, type PgSql } from "../../../proto/sql.ts";
import { readRows, type Field, type Format, type Parameter, type Row } from "../../base/wire/rows.ts";
import type { Backend, ReplyListener } from "../../../postgres/backend.ts";
import { asIfSentAlone } from "./gateway-reports.ts";
import type { Description } from "./host.ts";
import * as requests from "../../../postgres/wire/requests.ts";
import { requireStandardStrings } from "../../base/syntax/old-strings.ts";
import { statementKind, type StatementKind } from "./statement-kind.ts";

/** Sends messages inside the running statement's transaction. */
export type Send = (messages: readonly Buffer[], listener: ReplyListener) => Promise<void>;

/** Sends the messages that make the host analyze `statement`. */
export type SendAnalyzed = (messages: readonly Buffer[], statement: string) => Promise<void>;

/** A statement that has started. `next` gives DataRow messages, and the command tag with the last of them. */
export type Started = Readonly<{
  next(limit: number): Promise<{ messages: Buffer[]; tag?: string }>;
  close(): Promise<void>;
}>;

const FIRST_USER_OID = 16_384;
/** The statement and its parameters travel in a setting, so that no error's context holds them. */
const GIVEN = "'damson_saved.given'";
const OUTCOME = "'damson_saved.outcome'";
const HAS_ROWS = "rows";
const setOutcome = (text: PgSql): PgSql => pg`PERFORM pg_catalog.pg_set_config(${OUTCOME}, ${text}, true);`;

/** One call at a time. All names in the code that it sends are qualified, since `search_path` is the user's. */
export class Gateway {
  readonly #role: number;
  readonly #backend: Pick<Backend, "encoding" | "reported">;
  readonly #send: Send;
  readonly #newName: () => string;

  constructor(role: number, backend: Pick<Backend, "encoding" | "reported">, send: Send, newName: () => string) {
    this.#role = role;
    this.#backend = backend;
    this.#send = send;
    this.#newName = newName;
  }

  async describe(sql: PgSql, types: readonly number[], sendAnalyzed?: SendAnalyzed): Promise<Description> {
    requireStandardStrings(sql, this.#backend.reported);
    const kind = statementKind(sql);
    const name = this.#newName();
    if (kind.isPreparable) return this.#describePrepared(name, sql, types, sendAnalyzed);
    await this.#requireDescribable(kind);
    const using = await this.#using(types);
    const code = opening(name, using, setOutcome(pg`'${HAS_ROWS}'`), setOutcome(pg`''`));
    const outcome = await this.#run(code, [sql], { sendAnalyzed });
    return { parameterTypes: types, fields: outcome === HAS_ROWS ? await this.#fieldsOf(name) : undefined };
  }

  /** Without `types`, the host infers them. */
  async start(
    sql: PgSql,
    parameters: readonly Parameter[],
    formats: readonly Format[],
    types?: readonly number[],
  ): Promise<Started> {
    requireStandardStrings(sql, this.#backend.reported);
    const { verb } = statementKind(sql);
    const cursor = this.#newName();
    if (!types && parameters.length > 0) {
      types = (await this.#prepare(cursor, sql, [])).parameterTypes;
      await this.#query(pg`DEALLOCATE ${pg.identifier(cursor)}`);
    }
    const [using, texts] = await Promise.all([this.#using(types ?? []), this.#asText(parameters, types ?? [])]);
    const running = pg`EXECUTE given[1] ${using}; GET DIAGNOSTICS count = ROW_COUNT; ${setOutcome(pg`count::pg_catalog.text`)}`;
    const close = (): Promise<void> => this.#send([requests.closePortal(cursor)], () => undefined);
    let isOpened = false;
    let count = 0;
    const next: Started["next"] = async (limit) => {
      const batch = this.#newName();
      // The first move in a cursor over FETCH stores all of its rows.
      const fetch = pg`FETCH ${limit === Infinity ? "ALL" : limit} FROM ${pg.identifier(cursor)}`;
      const storing = pg`c := ${pg.literal(batch)}; OPEN c FOR EXECUTE ${pg.literal(fetch)}; MOVE FORWARD 0 IN c; ${setOutcome(pg`'${HAS_ROWS}'`)}`;
      const outcome = await (isOpened
        ? this.#run(storing, [sql])
        : this.#run(opening(cursor, using, storing, running), [sql, ...texts]));
      isOpened = true;
      if (outcome !== HAS_ROWS) return { messages: [], tag: `${verb} ${outcome}` };
      const messages: Buffer[] = [];
      let fetched = 0;
      const reading = this.#messages(pg`FETCH ALL FROM ${pg.identifier(batch)}`, [], formats);
      await this.#send([...reading, requests.closePortal(batch)], (type, message) => {
        if (type === "D") messages.push(message);
        if (type === "C") fetched = Number(requests.readTag(message).split(" ")[1]);
      });
      count += fetched;
      if (fetched === limit) return { messages };
      await close();
      return { messages, tag: `${verb} ${count}` };
    };
    return { next, close };
  }

  async #describePrepared(
    name: string,
    sql: PgSql,
    types: readonly number[],
    send?: SendAnalyzed,
  ): Promise<Description> {
    const { parameterTypes, hasRows } = await this.#prepare(name, sql, types, send);
    const quoted = pg.identifier(name);
    let fields: Field[] | undefined;
    if (hasRows) {
      // The portal keeps the columns. Describing it would analyze a stale statement again, so a harmless one takes the name.
      const opened = [
        requests.parse(Buffer.from(`EXECUTE ${quoted}`)),
        requests.bind(name, [], [], this.#backend.encoding),
      ];
      const replaced = [pg`DEALLOCATE ${quoted}`, pg`PREPARE ${quoted} AS SELECT`].flatMap((each) =>
        this.#messages(each),
      );
      fields = await this.#fieldsOf(name, [...opened, ...replaced]);
    }
    await this.#query(pg`DEALLOCATE ${quoted}`);
    return { parameterTypes, fields };
  }

  async #prepare(
    name: string,
    sql: PgSql,
    types: readonly number[],
    sendAnalyzed?: SendAnalyzed,
  ): Promise<{ parameterTypes: number[]; hasRows: boolean }> {
    const declared = types.length > 0 ? pg`(${await this.#typeNames(types, pg`pg_catalog.unknown`)})` : "";
    const prefix = pg`PREPARE ${pg.identifier(name)} ${declared} AS `;
    await this.#run(pg`EXECUTE given[1];`, [prefix + sql], { prefix, sendAnalyzed });
    const [[inferred, results]] = await this.#query(
      pg`SELECT parameter_types::pg_catalog.oid[], result_types FROM pg_catalog.pg_prepared_statement()
       WHERE pg_catalog.texteq(name, $1)`,
      [name],
    );
    return { parameterTypes: inferred!.match(/\d+/g)?.map(Number) ?? [], hasRows: results !== null };
  }

  /** The host describes these by way of a prepared statement, which it may analyze again. */
  async #requireDescribable({ node, fetchedCursor }: StatementKind): Promise<void> {
    const sql = pg`SELECT statement FROM pg_catalog.pg_cursor() WHERE pg_catalog.texteq(name, $1)`;
    const [source] = fetchedCursor === undefined ? [] : await this.#query(sql, [fetchedCursor]);
    const nodes = source ? (parseSync(source[0]!).stmts ?? []).flatMap(({ stmt }) => Object.keys(stmt!)) : [];
    if (node === "ExecuteStmt" || nodes.includes("ExecuteStmt") || nodes.includes("FetchStmt")) {
      throw unsupported("a cursor over EXECUTE or FETCH in a SECURITY DEFINER routine that uses distributed tables");
    }
  }

  async #fieldsOf(portal: string, before: readonly Buffer[] = []): Promise<Field[]> {
    let fields: Field[] = [];
    await this.#send([...before, requests.describePortal(portal), requests.closePortal(portal)], (type, message) => {
      if (type === "T") fields = requests.readFields(message, this.#backend.encoding);
    });
    return fields;
  }

  async #using(types: readonly number[]): Promise<PgSql> {
    if (types.length === 0) return pg``;
    const names = await this.#typeNames(types, pg`pg_catalog.text`);
    return pg`USING ${names.map((name, at) => pg`given[${at + 2}]::${name}`)}`;
  }

  async #typeNames(types: readonly number[], unspecified: PgSql): Promise<PgSql[]> {
    const sql = pg`SELECT pg_catalog.format_type(pg_catalog.unnest($1::pg_catalog.oid[]), -1)`;
    const rows = await this.#query(sql, [requests.toText(types)]);
    return rows.map(([name], at) => (types[at] === 0 ? unspecified : deparsed(name!)));
  }

  /** Only the protocol reads binary values, and only a built-in type is sure to call no user's function for it. */
  #asText(parameters: readonly Parameter[], types: readonly number[]): Promise<(string | null)[]> {
    const texts = parameters.map(async (value, at) => {
      if (!Buffer.isBuffer(value)) return value;
      if (types[at] >= FIRST_USER_OID)
        throw unsupported("a binary value of a user's type in a SECURITY DEFINER routine");
      return (await this.#query(pg`SELECT pg_damson.variable_text($1)`, [value], [types[at]]))[0][0];
    });
    return Promise.all(texts);
  }

  /** Runs one line of PL/pgSQL in the gateway, and gives the outcome that it set. `given` starts with the statement. */
  async #run(
    code: PgSql,
    given: readonly [string, ...(string | null)[]],
    { prefix = "", sendAnalyzed }: Readonly<{ prefix?: string; sendAnalyzed?: SendAnalyzed }> = {},
  ): Promise<string | null> {
    const variables = pg`given pg_catalog.text[] := pg_catalog.pg_current_setting(${GIVEN}); c pg_catalog.refcursor; count pg_catalog.int8;`;
    const block = pg`DECLARE ${variables} BEGIN PERFORM pg_catalog.pg_set_config(${GIVEN}, '', true); ${code} END`;
    const call = this.#messages(
      pg`SELECT pg_damson.as_${this.#role}($1) FROM pg_catalog.pg_set_config(${GIVEN}, $2, true)`,
      [pg`DO /* gateway */ ${pg.literal(block)}`, requests.toText(given)],
    );
    const [, [[outcome]]] = await Promise.all([
      sendAnalyzed ? sendAnalyzed(call, given[0]) : this.#send(call, () => undefined),
      this.#query(pg`SELECT pg_catalog.pg_current_setting(${OUTCOME}, true)`),
    ]).catch((error) => Promise.reject(asIfSentAlone(error, given[0], prefix)));
    return outcome;
  }

  /** Outside the gateway. */
  async #query(sql: PgSql, parameters: readonly Parameter[] = [], types: readonly number[] = []): Promise<Row[]> {
    const rows: Row[] = [];
    await this.#send(this.#messages(sql, parameters, [], types), (type, message) => {
      if (type === "D") rows.push(...readRows(message, this.#backend.encoding.decode));
    });
    return rows;
  }

  #messages(
    sql: PgSql,
    values: readonly Parameter[] = [],
    formats: readonly Format[] = [],
    types: readonly number[] = [],
  ): Buffer[] {
    return [
      requests.parse(Buffer.from(sql), types),
      requests.bind("", values, formats, this.#backend.encoding),
      requests.execute(),
    ];
  }
}

/** Opens the statement as a cursor, which analyzes it and runs nothing. Only the host knows whether it returns rows. */
function opening(cursor: string, using: PgSql, ifRows: PgSql, otherwise: PgSql): PgSql {
  const open = pg`BEGIN OPEN c NO SCROLL FOR EXECUTE given[1] ${using}; EXCEPTION WHEN invalid_cursor_definition THEN c := NULL; END;`;
  return pg`c := ${pg.literal(cursor)}; ${open} IF c IS NULL THEN ${otherwise} ELSE ${ifRows} END IF;`;
}
