/** What stands between some SQL and an evaluator. With no field set, nothing does. */
export type Portability = Readonly<{
  /** Why only the session's backend can compute it. */
  bound?: string;
  /** It relies on objects that users define, which the open transaction may have changed. */
  usesDefinitions?: boolean;
  /** Among them are the row types of relations, which change far more often. */
  usesRowTypes?: boolean;
  /** It may read a date from text, where a word such as `now` means the start of the session's transaction. */
  readsDates?: boolean;
  /** One of its constants has such a word. */
  namesClock?: boolean;
}>;

/** What only the catalog, or a parser, can judge. */
export type Subject = Readonly<{ code: number } | { type: number } | { sql: string }>;

/** What is known of some scalars by looking at them, and what is left to look up. */
export type Reliance = Readonly<{ known: Portability; subjects: readonly Subject[] }>;

/** By `keyOf` each subject of a query. */
export type Verdicts = Readonly<Record<string, Portability>>;
