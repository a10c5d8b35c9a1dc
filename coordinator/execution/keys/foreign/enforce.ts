// Foreign keys. After a statement has recorded its writes, the keys' actions run, and then their checks, each set-wise.
import { SqlError, SQLSTATE, unsupported } from "../../../../proto/errors.ts";
import type { Row } from "../../../base/wire/rows.ts";
import type { Session } from "../../../context/session.ts";
import type { Written } from "../../../context/storage.ts";
import { foreignKeysOf, type ForeignKey } from "../../../data/catalog/foreign-keys.ts";
import { manifestOf } from "../../../data/manifest/manifest.ts";
import { runAction, type GoneKey } from "./actions.ts";
import { goneKeys, newKeys, type GoneKeys, type NewKeys } from "./changed-keys.ts";
import { KeyQueries } from "./checks.ts";
import { defers } from "./deferral.ts";

/** More keys than this are not locked one by one, nor listed in one query. */
const MOST_LISTED = 2_000;
const KEYS_IN_AN_ACTION = 50_000;
const MOST_CASCADES = 500;

type Check = () => Promise<void>;

/** Runs `record`, which says whether the writes took place, and then holds them to the keys. */
export async function withForeignKeys(
  session: Session,
  written: readonly Written[],
  record: () => Promise<boolean>,
): Promise<void> {
  const oids = new Set(written.flatMap(({ table }) => (table.hasForeignKeys ? [table.oid] : [])));
  if (oids.size === 0) return void (await record());
  const all = (await Promise.all([...oids].map((oid) => foreignKeysOf(session, oid, "write")))).flat();
  const effects = [];
  for (const key of new Map(all.map((one) => [one.oid, one])).values()) {
    const [added, gone] = [newKeys(key, written), goneKeys(key, written)];
    if (added.keys.length + added.files.length === 0 && gone.keys?.length === 0) continue;
    const queries = await KeyQueries.open(session, key);
    effects.push({ queries, added, gone, spared: gone.keys ? [] : await earlierOrphans(queries) });
  }
  if (!(await record())) return;

  const state = session.nesting.cascades;
  if (state.depth >= MOST_CASCADES) {
    throw new SqlError(SQLSTATE.statementTooComplex, `foreign keys cascade more than ${MOST_CASCADES} levels deep`);
  }
  state.depth++;
  try {
    for (const { queries, added, gone, spared } of effects) {
      const checks = checksOfNew(session, queries, added);
      // Else a new row with no parent would be taken for the child of one that has gone.
      if (!gone.keys && gone.deletes && queries.key.onDelete !== "a")
        for (const check of checks.splice(0)) await check();
      state.checks.push(
        ...(await (gone.keys
          ? followKeys(session, queries, gone.keys)
          : followOrphans(session, queries, gone, spared))),
        ...checks,
      );
    }
    if (state.depth === 1) for (const check of state.checks) await check();
  } finally {
    if (--state.depth === 0) state.checks = [];
  }
}

function checksOfNew(session: Session, queries: KeyQueries, { keys, files }: NewKeys): Check[] {
  if (keys.length + files.length === 0) return [];
  const check = async (): Promise<void> => {
    const partial = keys.find((values) => values.includes(null));
    if (partial) throw await queries.violation("child", partial);
    if (defers(session, queries.key, "child", files.length === 0 ? keys : undefined)) return;
    if (files.length > 0 || keys.length > MOST_LISTED) await queries.lockAllParents();
    for (const some of inPieces(keys, MOST_LISTED)) {
      // A cascade may since have changed the row.
      if (await queries.lockParents(some)) await queries.requireParents({ keys: some, of: "child" }, "child");
    }
    if (files.length > 0)
      await queries.requireParents(
        { stripes: await manifestOf(session).stripes.idsOf(queries.key.childMembers, files) },
        "child",
      );
  };
  return [check];
}

/** Runs the actions for keys that are known, and gives the checks that are left. */
async function followKeys(session: Session, queries: KeyQueries, gone: readonly GoneKey[]): Promise<Check[]> {
  const { key } = queries;
  const checks: Check[] = [];
  for (const event of ["onDelete", "onUpdate"] as const) {
    const own = gone.filter(({ fresh }) => (fresh === undefined) === (event === "onDelete"));
    if (own.length === 0) continue;
    const pieces = inPieces(
      own.map(({ old }) => old),
      MOST_LISTED,
    );
    let referenced: Row | undefined;
    for (const keys of pieces) {
      await queries.refuseUnseenChildren(keys);
      if (key[event] === "a" || referenced) continue;
      do referenced = await queries.findReferenced(keys);
      while (referenced && key[event] === "r" && !(await queries.keepsChild(referenced, "parent")));
    }
    if (referenced && key[event] === "r") throw await queries.violation("parent", referenced, true);
    // In one statement, or a row that got one changed key would be changed again for another.
    if (referenced) await runAction(session, queries, event, own, "parent");
    if (key[event] !== "a" && !(referenced && key[event] === "d")) continue;
    checks.push(async () => {
      for (const keys of pieces) {
        if (key[event] === "a" && defers(session, key, "parent", keys)) continue;
        await queries.requireParents({ keys, of: "parent" }, "parent");
      }
    });
  }
  return checks;
}

/** Under a key that is not validated or not yet checked, rows may have had no parent before the statement. */
async function earlierOrphans(queries: KeyQueries): Promise<Row[]> {
  const { isValidated, isDeferrable, name } = queries.key;
  const orphans = isValidated && !isDeferrable ? [] : await queries.findOrphans(undefined, KEYS_IN_AN_ACTION);
  if (orphans.length < KEYS_IN_AN_ACTION) return orphans;
  throw unsupported(`a large change to the parent while ${KEYS_IN_AN_ACTION} keys break foreign key "${name}"`);
}

/** After a large write, the children of the keys that have gone are those that now have no parent. */
async function followOrphans(
  session: Session,
  queries: KeyQueries,
  { deletes, updates, inserts }: GoneKeys,
  spared: readonly Row[],
): Promise<Check[]> {
  const { key } = queries;
  const event = deletes ? "onDelete" : "onUpdate";
  if (updates && (key.onUpdate !== "a" || key[event] !== "a")) throw cannotFollow(key);
  // A key that goes and comes again leaves no orphan to find it by.
  if (deletes && inserts && key.onDelete !== "a") throw cannotFollow(key);
  await queries.refuseUnseenChildren(undefined);
  const earlier = new Set(spared.map((values) => JSON.stringify(values)));
  const findNew = async (most: number): Promise<Row[]> =>
    (await queries.findOrphans(undefined, earlier.size + most)).filter(
      (values) => !earlier.has(JSON.stringify(values)),
    );
  const check = async (): Promise<void> => {
    if (key[event] === "a" && defers(session, key, "parent", undefined)) return;
    const [orphan] = await findNew(1);
    if (orphan) throw await queries.violation("parent", orphan, key[event] === "r");
  };
  if (key[event] === "a") return [check];
  if (key[event] === "r") return check().then(() => []);
  for (let orphans = await findNew(KEYS_IN_AN_ACTION); orphans.length > 0; orphans = await findNew(KEYS_IN_AN_ACTION)) {
    await runAction(
      session,
      queries,
      event,
      orphans.map((old) => ({ old })),
      "child",
    );
    if (orphans.length < KEYS_IN_AN_ACTION) break;
  }
  return key[event] === "d" ? [check] : [];
}

function cannotFollow({ name }: ForeignKey): SqlError {
  return unsupported(`changing this many keys, or keys of this type, that foreign key "${name}" has an action for,`, {
    hint: "Change at most 1,000 in a statement.",
  });
}

function inPieces<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
