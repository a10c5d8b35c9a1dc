/** The clauses of a statement that PostgreSQL does not know. */
export type GreenplumClauses = Readonly<{
  distribution?: Readonly<{ kind: "hashed"; columns: readonly string[] } | { kind: "random" | "replicated" }>;
  rejects?: Readonly<{ limit: number; unit: "rows" | "percent"; logErrors: boolean; persistently: boolean }>;
}>;
