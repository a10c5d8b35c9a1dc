import { SqlError, SQLSTATE } from "../../proto/errors.ts";
import type { TextChunk } from "../../proto/questions.ts";
import type { DuckSql } from "../../proto/sql.ts";
import type { ScanState } from "./scan-state.ts";
import type { Dialect } from "./text/dialect.ts";
import { fieldName, ORDINAL, readCsvSql, readNormalSql, type ParsedRows } from "./text/normal-rows.ts";
import { parseDelimited } from "./text/parse.ts";
import { checkNormal, checkPlain, type PlainChunk } from "./text/plain.ts";
import type { Shape } from "./text/shapes.ts";
import { Respeller } from "./text/spellings.ts";
import type { TextRelation, Typist } from "./typing.ts";

/** A bounded part of the input, which any of the scan's workers can read. */
export type Piece = (typist: Typist) => Promise<void>;

export function delimitedPiece(scan: ScanState, chunk: TextChunk, dialect: Dialect): Piece {
  return async (typist) => {
    const { fields } = scan.spec;
    scan.countBytes(chunk.bytes.length);
    const plain = scan.expectsOddValues
      ? undefined
      : checkPlain(
          chunk,
          dialect,
          shapesOf(scan),
          fields.map(({ family }) => family),
        );
    if (plain && needsNoFrame(scan, plain)) return scan.checkedChunks.add(plain, fieldNames(scan));
    if (!plain || !typist.held.fits(plain)) await readHeld(scan, typist);
    if (!plain) return readParsed(scan, typist, chunk, dialect);
    typist.held.add({ chunk, dialect, plain });
    if (typist.held.isFull || scan.spec.limit !== undefined) await readHeld(scan, typist);
  };
}

/** Reads the worker's held chunks in one statement, or one by one if any of them has an odd value. */
export async function readHeld(scan: ScanState, typist: Typist): Promise<void> {
  const { chunks, joined } = typist.held.take() ?? {};
  if (!chunks || !joined) return;
  const { bytes, options, usual, count } = joined;
  const sql = readCsvSql([typist.spool(bytes)], bytes.length, fieldNames(scan), options);
  if (await readQuickly(scan, typist, { sql, usual }, count)) return;
  for (const { chunk, dialect } of chunks) await readParsed(scan, typist, chunk, dialect);
}

function readParsed(scan: ScanState, typist: Typist, chunk: TextChunk, dialect: Dialect): Promise<void> {
  const { fields } = scan.spec;
  const names = fields
    .slice(0, dialect.defaultMarker === undefined ? undefined : fields.length / 2)
    .map(({ name }) => name);
  return parsedPiece(scan, parseDelimited(chunk, dialect, names, Respeller.for(dialect, fields)), chunk.file)(typist);
}

export function parsedPiece(scan: ScanState, rows: ParsedRows, file?: string): Piece {
  return async (typist) => {
    const checked = checkNormal(rows.bytes, shapesOf(scan));
    const { bytes, usual } = checked;
    if (rows.faults.size === 0 && rows.count > 0 && needsNoFrame(scan, checked)) {
      scan.expectsOddValues = false;
      return scan.checkedChunks.add(checked, [ORDINAL, ...fieldNames(scan)]);
    }
    const relation = { sql: readNormalSql(typist.spool(bytes), bytes.length, fieldNames(scan)), usual };
    if (!scan.expectsOddValues && rows.faults.size === 0 && (await readQuickly(scan, typist, relation, rows.count)))
      return;
    await typist.readCarefully(relation, rows, file);
  };
}

/** COPY keeps all of its rows, whereas a frame may be much smaller than a foreign table's text. */
function needsNoFrame({ spec }: ScanState, { usual }: PlainChunk): boolean {
  return usual.size === spec.fields.length && (spec.input.kind === "coordinator" || spec.input.kind === "binary");
}

function shapesOf({ spec }: ScanState): (Shape | undefined)[] {
  return spec.fields.map(({ shape }) => shape);
}

async function readQuickly(scan: ScanState, typist: Typist, relation: TextRelation, count: number): Promise<boolean> {
  const kept = await typist.tryQuickly(relation);
  if (kept === undefined) {
    scan.expectsOddValues = true;
    return false;
  }
  if (kept !== count && scan.spec.conditions.length === 0) {
    throw new SqlError(SQLSTATE.internalError, `${scan.spec.subject}: read ${kept} of a chunk's ${count} rows`);
  }
  scan.countRows(count);
  return true;
}

function fieldNames(scan: ScanState): DuckSql[] {
  return scan.spec.fields.map((_, index) => fieldName(index));
}
