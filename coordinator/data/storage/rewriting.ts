import type { Session } from "../../context/session.ts";

const rewriting = new WeakMap<Session, number>();

/**
 * Runs work that reads a table under its old placement and writes the same rows under its new one. Meanwhile the
 * manifest holds each row twice, so neither placement nor keys are checked.
 */
export async function whileRewriting<T>(session: Session, table: number, work: () => Promise<T>): Promise<T> {
  rewriting.set(session, table);
  try {
    return await work();
  } finally {
    rewriting.delete(session);
  }
}

export function isRewriting(session: Session, table: number): boolean {
  return rewriting.get(session) === table;
}
