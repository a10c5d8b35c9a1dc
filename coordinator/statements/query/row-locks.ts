// Takes the locks of FOR UPDATE and its kin, before the statement itself runs.
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Query, Relation } from "../../base/plan/relation.ts";
import type { Row } from "../../base/wire/rows.ts";
import type { Session } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Claim } from "../../data/manifest/locks.ts";
import { manifestOf } from "../../data/manifest/manifest.ts";
import { lockWhole } from "../../data/storage/writes.ts";
import { planQuery } from "../../execution/query/run.ts";
import { readText } from "../../execution/run/execute.ts";
import { WAIT_POLICY, type LockingLevel, type RowLocking } from "../../planning/translate/row-marks.ts";
import { translateStatement, type TranslationInputs } from "../../planning/translate/translate.ts";
import type { QueryNode } from "../../planning/translate/tree/nodes.ts";

/** A query that would lock more rows locks their tables. */
const MOST_ROWS = 10_000;
/** How many more rows than it wants SKIP LOCKED asks for at first. */
const SPARE_ROWS = 32;

export async function translateWithLocks(
  session: Session,
  statement: QueryNode,
  inputs: TranslationInputs,
): Promise<Query> {
  const locked = new Map<QueryNode, Row[] | undefined>();
  for (;;) {
    let locking!: RowLocking;
    const query = await translateStatement(session, statement, {
      ...inputs,
      newLocking: () => (locking = { locked, scans: [] }),
    });
    const level = locking.next;
    if (!level) return query;
    const rows = await lockLevel(session, level, query.nextId);
    locked.set(level.query, rows && level.scans.map((_, at) => [...new Set(rows.map((row) => row[2 * at + 1]))]));
  }
}

/** Gives the rows that it locked, or nothing if it locked their tables. */
async function lockLevel(session: Session, level: LockingLevel, nextId: number): Promise<Row[] | undefined> {
  const { storage } = session.services;
  const { scans, rows, wanted } = level;
  const tables = scans.map(({ table }) => ({ table }));
  await storage.prepareWrite(
    session,
    scans.map(({ table }) => table),
  );
  const policy = Math.max(...scans.map(({ mark }) => mark.waitPolicy));
  const most = policy === WAIT_POLICY.wait ? MOST_ROWS : Number.MAX_SAFE_INTEGER;
  let spare = policy === WAIT_POLICY.skip ? SPARE_ROWS : 0;
  while (rows) {
    const count = Math.min(wanted + spare, most);
    const root: Relation = {
      kind: "limit",
      phase: "single",
      order: rows.order,
      count,
      offset: 0,
      inputs: [rows.relation],
    };
    const plan = await planQuery(session, { root, output: rows.output, order: rows.order, nextId });
    const snapshot = await storage.snapshot(session, [{ ...tables[0], partitions: [] }]);
    try {
      const found = await readText(session, plan);
      if (found.length >= most) break;
      const held = await lockRows(session, level, found, policy);
      const claims = claimsOf(level, held);
      storage.noteLocks(
        session,
        claims.map(({ leaf }) => leaf),
      );
      const changes = await manifestOf(session).locks.changesTo(claims, snapshot.taken!);
      const mayBeMore = found.length === count;
      if (mayBeMore && held.length < wanted) spare *= 4;
      // The statement itself sees each row's newest version, and leaves out those that no longer match.
      else if (!changes || (changes === "rows" && !level.isVolatile && !mayBeMore && held.length === found.length))
        return held;
    } finally {
      snapshot.release();
    }
  }
  await lockWhole(session, tables);
  return undefined;
}

function claimsOf({ scans }: LockingLevel, rows: readonly Row[]): Claim[] {
  return rows.flatMap((row, place) =>
    scans.flatMap(({ mark }, at) => {
      const [leaf, id] = row.slice(2 * at);
      return id === null ? [] : [{ leaf: Number(leaf), id, strength: mark.strength, place }];
    }),
  );
}

async function lockRows(session: WithHost, level: LockingLevel, rows: Row[], policy: number): Promise<Row[]> {
  const { locks } = manifestOf(session);
  const claims = claimsOf(level, rows);
  if (policy === WAIT_POLICY.wait) return locks.take(claims).then(() => rows);
  const held = (await locks.tryTo(claims, Math.min(level.wanted, rows.length))).map((place) => rows[place]);
  if (policy === WAIT_POLICY.skip || held.length === rows.length) return held;
  const { table } = level.scans.find(({ mark }) => mark.waitPolicy === policy)!;
  throw new SqlError(SQLSTATE.lockNotAvailable, `could not obtain lock on row in relation "${table.name}"`);
}
