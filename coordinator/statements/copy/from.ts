import type { CopyStmt } from "libpg-query";
import { JSON_LINES } from "../../../engine/foreign/json-lines.ts";
import { cutRows } from "../../../engine/foreign/text/cut.ts";
import { asJsonLines } from "../../../engine/foreign/text/json-records.ts";
import { transcode } from "../../../engine/foreign/text/transcode.ts";
import type { FileFormat } from "../../../engine/foreign/wrapper.ts";
import { SqlError, SQLSTATE, unsupported, type ErrorData } from "../../../proto/errors.ts";
import type { TextChunk } from "../../../proto/questions.ts";
import { onAbort, sharedController } from "../../../runtime/abort.ts";
import { linesToUtf8 } from "../../data/foreign/convert.ts";
import { foreignColumn } from "../../data/foreign/open-table.ts";
import { ignoreErrors, rejectNothing, segmentRejectLimit, type RejectPolicy } from "../../data/foreign/rejects.ts";
import type { InputField, RowSource } from "../../data/foreign/scan.ts";
import type { Relation } from "../../base/plan/relation.ts";
import type { Column, IdSource } from "../../base/plan/scalar.ts";
import type { Table } from "../../base/plan/table.ts";
import { TYPES } from "../../base/plan/type.ts";
import { runQuery } from "../../execution/query/run.ts";
import type { CopyProgress } from "../../context/activity.ts";
import type { Session, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Statement } from "../../base/syntax/parse.ts";
import { filter } from "../../base/plan/build.ts";
import { buildInsert } from "../../planning/translate/insert.ts";
import { binaryFormOf, cutTuples, decodeOnHost } from "./binary.ts";
import { receive } from "./endpoint.ts";
import { parseCopyOptions, type CopyOptions } from "./options.ts";
import { checkColumns, holdInput } from "./parquet-from.ts";
import { copiedColumns } from "./target.ts";
import { checkMayLoad } from "../../data/catalog/roles.ts";
import { bindInput } from "./where.ts";

/** Nothing tells how much a client will send. */
const ASSUMED_ROWS = 1_000_000;
/** The copies that gRPC makes of a chunk this small die young, and so cause few full garbage collections. */
const CHUNK_BYTES = 2 ** 20;
/** PostgreSQL's limit, so no column has a higher attnum. */
const MOST_COLUMNS = 1600;

/** The coordinator only cuts the input at row ends. Segments ask for the chunks, parse them and insert the rows. */
export async function copyFrom(session: Session, statement: Statement, copy: CopyStmt, table: Table): Promise<string> {
  const copied = await copiedColumns(session, table.oid, copy);
  await checkMayLoad(session, table, copied);
  const fields = copied.map(({ attnum }) => table.columns.find((column) => column.attnum === attnum)!);
  const options = await parseCopyOptions(
    session,
    statement,
    copy,
    fields.map(({ name }) => name),
  );
  const { ids, columns, conditions } = await bindInput(session, statement, copy, fields);
  const flags = options.dialect.defaultMarker === undefined ? [] : defaultFlags(fields, ids);
  if (flags.length > 0 && copy.whereClause) throw unsupported("COPY with both DEFAULT and WHERE");
  const subject = `COPY ${table.name}`;
  const rejects = await rejectPolicy(session, statement, table, options, subject);

  const reading = sharedController();
  const { signal } = session.current;
  const stopListening = onAbort(signal, () => reading.abort(signal.reason));
  const bytes = receive(
    session,
    copy,
    /binary|parquet/.test(options.format) ? "binary" : "text",
    fields.length,
    reading.signal,
  );
  const chunks = options.format === "parquet" ? undefined : readChunks(session, copy, bytes, fields, options, subject);
  let rowsRead = 0;
  const isUtf8 = (await session.settings()).client_encoding === "UTF8";
  const forms = fields.map(({ type }) => binaryFormOf(type, isUtf8));
  try {
    const described = fields.map(({ name, type }) => foreignColumn(name, type));
    const held = chunks ? undefined : await holdInput(session, bytes, reading.signal);
    if (held) await checkColumns(held, described, copy.attlist !== undefined);
    const source: RowSource = {
      open: async (_scan, { nodes }) => ({
        tableOid: table.oid,
        fields: [...fields, ...flags],
        rejects,
        spec: (node) => ({
          wrapper: "copy",
          subject,
          input: held
            ? {
                kind: "heldFile",
                columns: described,
                size: held.size,
                share: { index: nodes.indexOf(node), of: nodes.length },
              }
            : options.format === "binary"
              ? { kind: "binary", forms }
              : { kind: "coordinator", columns: described, format: chunkFormat(options) },
        }),
        nextChunk: chunks && readAhead(chunks, session.current.copying),
        range: held?.range,
        decode: (question) => decodeOnHost(session, fields[question.field], subject, question),
        end: (rows) => void (rowsRead = rows),
      }),
    };
    const foreign = { label: "Copy", runsOn: "allSegments", source } as const;
    const scanned = [...columns, ...flags.map(({ attnum, column }) => ({ attnum, column }))];
    const scan: Relation = { kind: "foreignScan", foreign, columns: scanned, rows: ASSUMED_ROWS, inputs: [] };
    const supplied = new Map(columns.map(({ attnum, column }) => [attnum, column]));
    const takesDefault = new Map(flags.map(({ column }, at) => [fields[at].attnum, column]));
    const query = await buildInsert(session, table, filter(scan, conditions), supplied, ids, takesDefault);
    const execution = await runQuery(session, query, [], (count) => {
      if (copy.whereClause || count === rowsRead - rejects.count) return `COPY ${count}`;
      throw new SqlError(SQLSTATE.internalError, `${subject} stored ${count} of ${rowsRead - rejects.count} rows`);
    });
    for await (const rows of execution.rows) void rows;
    // A WHERE that no row can pass leaves the input unread.
    for await (const chunk of chunks ?? []) void chunk;
    return execution.tag();
  } finally {
    stopListening();
    reading.abort();
    // After an error a read may still wait for the client, which must get the error first.
    chunks?.return(undefined).catch(() => undefined);
  }
}

/** For each field, one more that says whether it held the DEFAULT marker. */
function defaultFlags(fields: readonly InputField[], ids: IdSource): (InputField & Readonly<{ column: Column }>)[] {
  return fields.map(({ attnum, name }) => ({
    attnum: MOST_COLUMNS + attnum,
    name,
    type: TYPES.bool,
    column: ids.column("is_default", TYPES.bool),
  }));
}

function chunkFormat({ format, dialect }: CopyOptions): FileFormat {
  if (format === "jsonl") return { kind: "jsonl", encoding: dialect.encoding, dateOrder: dialect.dateOrder };
  return { kind: "delimited", dialect };
}

function readChunks(
  session: WithHost & WithStatement,
  copy: CopyStmt,
  bytes: AsyncGenerator<Buffer>,
  fields: readonly InputField[],
  { format, dialect }: CopyOptions,
  subject: string,
): AsyncGenerator<TextChunk> {
  const origin = { subject };
  const columns = fields.map(({ name }) => name);
  if (format === "binary") return cutTuples(bytes, fields.length, origin, CHUNK_BYTES);
  const { encoding } = dialect;
  const text = encoding === "UTF8" ? bytes : transcode(bytes, (lines) => linesToUtf8(session, encoding, lines));
  if (format === "jsonl")
    return cutRows(asJsonLines(text), { dialect: JSON_LINES, origin, columns, chunkBytes: CHUNK_BYTES });
  // psql before version 18 sends the `\.` that ends inline CSV.
  const endMarker = !dialect.csv ? "anywhere" : copy.filename === undefined ? "lastLine" : undefined;
  // PostgreSQL loads such a file, so it is only a warning here.
  const onReorderedHeader = ({ message, hint }: ErrorData): void =>
    session.notice({ severity: "WARNING", code: "01000", message, hint });
  return cutRows(text, { dialect, origin, columns, endMarker, onReorderedHeader, chunkBytes: CHUNK_BYTES });
}

/** Keeps one chunk ready, so that the client sends while the segments parse. */
function readAhead(chunks: AsyncGenerator<TextChunk>, progress?: CopyProgress): () => Promise<TextChunk | undefined> {
  let next: Promise<IteratorResult<TextChunk>> | undefined;
  return async () => {
    const current = next ?? chunks.next();
    // Chained, so that once the input has failed nobody takes it for finished.
    next = current.then((result) => (result.done ? result : chunks.next()));
    next.catch(() => undefined);
    const chunk: TextChunk | undefined = (await current).value;
    if (chunk && progress) progress.rows = chunk.firstLine - 1;
    return chunk;
  };
}

async function rejectPolicy(
  session: Session,
  { greenplum }: Statement,
  table: Table,
  { ignore, format }: CopyOptions,
  subject: string,
): Promise<RejectPolicy> {
  if (!greenplum.rejects) return ignore ? ignoreErrors(session, subject, ignore) : rejectNothing(subject);
  if (ignore || format === "binary") {
    const message = `cannot specify SEGMENT REJECT LIMIT ${ignore ? "with ON_ERROR" : "in BINARY mode"}`;
    throw new SqlError(SQLSTATE.syntaxError, message);
  }
  return segmentRejectLimit(session, subject, table, greenplum.rejects);
}
