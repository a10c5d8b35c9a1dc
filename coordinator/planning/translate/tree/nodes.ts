// The parts of PostgreSQL 18's query tree that translation reads, under the names of primnodes.h and parsenodes.h.

/** `start` and `end` delimit the node in the text that it was read from. */
type Tagged<Tag extends string, Fields> = Readonly<{ tag: Tag; start: number; end: number } & Fields>;
type Oids = readonly number[];
type Exprs = readonly Expr[];

export type Var = Tagged<
  "VAR",
  {
    varno: number;
    varattno: number;
    vartype: number;
    vartypmod: number;
    varcollid: number;
    varnullingrels: readonly number[];
    varlevelsup: number;
    varreturningtype: number;
  }
>;
export type Const = Tagged<
  "CONST",
  { consttype: number; consttypmod: number; constcollid: number; constvalue?: Buffer }
>;
export type OpExpr = Tagged<
  "OPEXPR" | "DISTINCTEXPR" | "NULLIFEXPR",
  { opno: number; opresulttype: number; opretset: boolean; opcollid: number; inputcollid: number; args: Exprs }
>;
export type SubLink = Tagged<
  "SUBLINK",
  { subLinkType: number; subLinkId: number; testexpr?: Expr; subselect: QueryNode }
>;

export type Expr =
  | Var
  | Const
  | OpExpr
  | SubLink
  | Tagged<"PARAM", { paramkind: number; paramid: number; paramtype: number; paramtypmod: number; paramcollid: number }>
  | Tagged<
      "FUNCEXPR",
      {
        funcid: number;
        funcresulttype: number;
        funcretset: boolean;
        funcvariadic: boolean;
        funcformat: number;
        funccollid: number;
        inputcollid: number;
        args: Exprs;
      }
    >
  | Tagged<"NAMEDARGEXPR", { arg: Expr; name: string; argnumber: number }>
  | Tagged<"SCALARARRAYOPEXPR", { opno: number; useOr: boolean; inputcollid: number; args: Exprs }>
  | Tagged<"BOOLEXPR", { boolop: "and" | "or" | "not"; args: Exprs }>
  | Tagged<
      "AGGREF",
      {
        aggfnoid: number;
        aggtype: number;
        aggcollid: number;
        inputcollid: number;
        aggdirectargs: Exprs;
        args: readonly TargetEntry[];
        aggorder: readonly SortGroupClause[];
        aggdistinct: readonly SortGroupClause[];
        aggfilter?: Expr;
        aggvariadic: boolean;
        aggkind: "n" | "o" | "h";
        agglevelsup: number;
      }
    >
  | Tagged<"GROUPINGFUNC", { refs: readonly number[]; agglevelsup: number }>
  | Tagged<
      "WINDOWFUNC",
      {
        winfnoid: number;
        wintype: number;
        wincollid: number;
        inputcollid: number;
        args: Exprs;
        aggfilter?: Expr;
        winref: number;
      }
    >
  | Tagged<"RELABELTYPE", { arg: Expr; resulttype: number; resulttypmod: number; resultcollid: number }>
  | Tagged<"COERCETODOMAIN", { arg: Expr; resulttype: number; resulttypmod: number; resultcollid: number }>
  | Tagged<"COERCEVIAIO", { arg: Expr; resulttype: number; resultcollid: number }>
  | Tagged<"CONVERTROWTYPEEXPR", { arg: Expr; resulttype: number }>
  | Tagged<
      "ARRAYCOERCEEXPR",
      {
        arg: Expr;
        elemexpr: Expr;
        coerceformat: number;
        resulttype: number;
        resulttypmod: number;
        resultcollid: number;
      }
    >
  | Tagged<"COLLATEEXPR", { arg: Expr; collOid: number }>
  | Tagged<
      "CASEEXPR",
      {
        casetype: number;
        casecollid: number;
        arg?: Expr;
        args: readonly Tagged<"CASEWHEN", { expr: Expr; result: Expr }>[];
        defresult: Expr;
      }
    >
  | Tagged<"CASETESTEXPR" | "COERCETODOMAINVALUE" | "SETTODEFAULT", { typeId: number }>
  | Tagged<"ARRAYEXPR", { array_typeid: number; array_collid: number; elements: Exprs; multidims: boolean }>
  | Tagged<"ROWEXPR", { args: Exprs; row_typeid: number; colnames: readonly string[] }>
  | Tagged<"ROWCOMPAREEXPR", { opnos: Oids; inputcollids: Oids; largs: Exprs; rargs: Exprs }>
  | Tagged<"COALESCEEXPR", { coalescetype: number; coalescecollid: number; args: Exprs }>
  | Tagged<"MINMAXEXPR", { minmaxtype: number; minmaxcollid: number; inputcollid: number; op: number; args: Exprs }>
  | Tagged<"NULLTEST", { arg: Expr; nulltesttype: number; argisrow: boolean }>
  | Tagged<"BOOLEANTEST", { arg: Expr; booltesttype: number }>
  | Tagged<"NEXTVALUEEXPR", { seqid: number; typeId: number }>
  | Tagged<"MERGESUPPORTFUNC", object>
  | Tagged<"RETURNINGEXPR", { retlevelsup: number; retold: boolean; retexpr: Expr }>
  | Tagged<
      "FIELDSELECT",
      { arg: Expr; fieldnum: number; resulttype: number; resulttypmod: number; resultcollid: number }
    >
  | Tagged<"FIELDSTORE", { arg: Expr; newvals: Exprs; fieldnums: readonly number[]; resulttype: number }>
  | Tagged<
      "SUBSCRIPTINGREF",
      {
        refrestype: number;
        reftypmod: number;
        refcollid: number;
        refupperindexpr: readonly (Expr | undefined)[];
        reflowerindexpr: readonly (Expr | undefined)[];
        refexpr: Expr;
        refassgnexpr?: Expr;
      }
    >
  | Tagged<"SQLVALUEFUNCTION", { op: number; type: number; typmod: number }>
  | Tagged<"XMLEXPR", { op: number; type: number }>
  | Tagged<"TABLEFUNC", { functype: number; coltypes: Oids; coltypmods: readonly number[]; colcollations: Oids }>
  | Tagged<"JSONISPREDICATE", object>
  | Tagged<"JSONEXPR", { returning: JsonReturning }>
  | Tagged<"JSONCONSTRUCTOREXPR", { func?: Expr; coercion?: Expr; returning: JsonReturning }>
  | Tagged<"JSONVALUEEXPR", { formatted_expr: Expr }>;

type JsonReturning = Tagged<"JSONRETURNING", { typid: number; typmod: number }>;

export type ExprOf<Tag extends Expr["tag"]> = Expr extends infer Each
  ? Each extends { tag: infer Tags }
    ? Tag extends Tags
      ? Each
      : never
    : never
  : never;

export type TargetEntry = Tagged<
  "TARGETENTRY",
  { expr: Expr; resno: number; resname?: string; ressortgroupref: number; resjunk: boolean }
>;
export type SortGroupClause = Tagged<
  "SORTGROUPCLAUSE",
  { tleSortGroupRef: number; sortop: number; nulls_first: boolean }
>;
export type GroupingSet = Tagged<"GROUPINGSET", { kind: number; content: readonly (GroupingSet | number)[] }>;
export type WindowClause = Tagged<
  "WINDOWCLAUSE",
  {
    partitionClause: readonly SortGroupClause[];
    orderClause: readonly SortGroupClause[];
    frameOptions: number;
    startOffset?: Expr;
    endOffset?: Expr;
    winref: number;
  }
>;

export type RangeFunction = Tagged<
  "RANGETBLFUNCTION",
  {
    funcexpr: Expr;
    funccolcount: number;
    funccolnames: readonly string[];
    funccoltypes: Oids;
    funccoltypmods: readonly number[];
    funccolcollations: Oids;
  }
>;

export const RTE = {
  relation: 0,
  subquery: 1,
  join: 2,
  function: 3,
  tableFunction: 4,
  values: 5,
  cte: 6,
  result: 8,
  group: 9,
} as const;

/** Which fields are present depends on `rtekind`. */
export type RangeEntry = Tagged<
  "RANGETBLENTRY",
  {
    rtekind: number;
    eref: Tagged<"ALIAS", { aliasname: string; colnames: readonly string[] }>;
    lateral: boolean;
    securityQuals: Exprs;
    /** Also set for a subquery that stands for a view. */
    relid: number;
    inh: boolean;
    relkind?: string;
    perminfoindex: number;
    tablesample?: Tagged<"TABLESAMPLECLAUSE", { tsmhandler: number; args: Exprs; repeatable?: Expr }>;
    subquery: QueryNode;
    security_barrier: boolean;
    joinaliasvars: readonly (Expr | undefined)[];
    functions: readonly RangeFunction[];
    funcordinality: boolean;
    tablefunc: ExprOf<"TABLEFUNC">;
    /** A row of no columns is absent. */
    values_lists: readonly (Exprs | undefined)[];
    /** Not the host's: the order of these VALUES decides nothing. */
    isUnordered?: boolean;
    coltypes: Oids;
    coltypmods: readonly number[];
    ctename: string;
    ctelevelsup: number;
    groupexprs: Exprs;
  }
>;

/** The column sets hold attnums plus `COLUMN_SET_OFFSET`. */
export type PermissionInfo = Tagged<
  "RTEPERMISSIONINFO",
  {
    relid: number;
    requiredPerms: number;
    checkAsUser: number;
    selectedCols: readonly number[];
    insertedCols: readonly number[];
    updatedCols: readonly number[];
  }
>;
export const COLUMN_SET_OFFSET = 7;

export type RangeReference = Tagged<"RANGETBLREF", { rtindex: number }>;
export type FromExpr = Tagged<"FROMEXPR", { fromlist: readonly FromItem[]; quals?: Expr }>;
export type FromItem =
  | RangeReference
  | FromExpr
  | Tagged<"JOINEXPR", { jointype: number; larg: FromItem; rarg: FromItem; quals?: Expr; rtindex: number }>;

export type SetOperation = Tagged<
  "SETOPERATIONSTMT",
  {
    op: number;
    all: boolean;
    larg: SetOperation | RangeReference;
    rarg: SetOperation | RangeReference;
    colTypes: Oids;
    colTypmods: readonly number[];
    colCollations: Oids;
  }
>;

export type CommonTableExpr = Tagged<
  "COMMONTABLEEXPR",
  { ctename: string; ctematerialized: number; ctequery: QueryNode; cterecursive: boolean; cterefcount: number }
>;

export type OnConflict = Tagged<
  "ONCONFLICTEXPR",
  {
    action: number;
    arbiterElems: readonly Tagged<"INFERENCEELEM", { expr: Expr }>[];
    arbiterWhere?: Expr;
    constraint: number;
    onConflictSet: readonly TargetEntry[];
    onConflictWhere?: Expr;
    exclRelIndex: number;
  }
>;
export type MergeAction = Tagged<
  "MERGEACTION",
  { matchKind: number; commandType: number; qual?: Expr; targetList: readonly TargetEntry[] }
>;
export type CheckOption = Tagged<"WITHCHECKOPTION", { kind: number; relname: string; polname?: string; qual?: Expr }>;

export const COMMAND = { select: 1, update: 2, insert: 3, delete: 4, merge: 5, utility: 6, nothing: 7 } as const;

export type QueryNode = Tagged<
  "QUERY",
  {
    commandType: number;
    resultRelation: number;
    hasAggs: boolean;
    hasTargetSRFs: boolean;
    cteList: readonly CommonTableExpr[];
    rtable: readonly RangeEntry[];
    rteperminfos: readonly PermissionInfo[];
    jointree: FromExpr;
    mergeActionList: readonly MergeAction[];
    mergeJoinCondition?: Expr;
    targetList: readonly TargetEntry[];
    onConflict?: OnConflict;
    returningList: readonly TargetEntry[];
    groupClause: readonly SortGroupClause[];
    groupDistinct: boolean;
    groupingSets: readonly GroupingSet[];
    havingQual?: Expr;
    windowClause: readonly WindowClause[];
    distinctClause: readonly SortGroupClause[];
    hasDistinctOn: boolean;
    sortClause: readonly SortGroupClause[];
    limitOffset?: Expr;
    limitCount?: Expr;
    limitOption: number;
    rowMarks: readonly RowMark[];
    setOperations?: SetOperation;
    withCheckOptions: readonly CheckOption[];
  }
>;

export type RowMark = Tagged<
  "ROWMARKCLAUSE",
  { rti: number; strength: number; waitPolicy: number; pushedDown: boolean }
>;

export type TreeNode = Expr | QueryNode | RangeEntry | PermissionInfo | TargetEntry | SortGroupClause;
