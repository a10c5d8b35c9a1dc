import { keyOf, relianceOf } from "../../base/host-sql/portability.ts";
import type { Subject } from "../../base/plan/portability.ts";
import { outputOf, type Query, type Relation } from "../../base/plan/relation.ts";
import type { WithHost } from "../../context/host/host.ts";
import { verdictsOn } from "../../data/evaluation/verdicts.ts";
import { childrenOf, ownScalars } from "../optimizer/normalize/traverse.ts";
import { withinStack } from "../translate/limits.ts";

/** Tells the optimizer where the query's functions and types may be used. Built-in ones need no word from the host. */
export async function withVerdicts(session: WithHost, query: Query): Promise<Query> {
  const subjects = query.verdicts ? [] : withinStack(() => subjectsOf(query.root));
  return subjects.length === 0 ? query : { ...query, verdicts: await verdictsOn(session, subjects) };
}

function subjectsOf(root: Relation): Subject[] {
  const subjects = new Map<string, Subject>();
  const relations = new Set([root]);
  for (const relation of relations) {
    const operators =
      relation.kind === "aggregate" || relation.kind === "window" ? relation.calls.map(({ fn }) => fn) : [];
    const own = relianceOf(
      ownScalars(relation),
      operators,
      outputOf(relation).map(({ type }) => type),
    );
    const spelled = relation.kind === "host" ? (relation.reliance?.subjects ?? []) : [];
    for (const subject of [...own.subjects, ...spelled]) subjects.set(keyOf(subject), subject);
    for (const child of childrenOf(relation)) relations.add(child);
  }
  return [...subjects.values()];
}
