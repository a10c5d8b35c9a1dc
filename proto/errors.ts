/** The optional fields of a PostgreSQL error or notice. `position` is 1-based and counts characters. */
export type ErrorFields = Readonly<{
  detail?: string;
  hint?: string;
  position?: number;
  internalPosition?: number;
  internalQuery?: string;
  context?: string;
  schema?: string;
  table?: string;
  column?: string;
  dataType?: string;
  constraint?: string;
}>;

/** An error as plain data, for gRPC and for generated SQL. */
export type ErrorData = ErrorFields & Readonly<{ code: string; message: string }>;

/** An error that a client sees with its SQLSTATE and fields intact. */
export class SqlError extends Error {
  readonly code: string;
  readonly fields: ErrorFields;

  constructor(code: string, message: string, fields: ErrorFields = {}) {
    super(message);
    this.code = code;
    this.fields = fields;
  }

  static fromData({ code, message, ...fields }: ErrorData): SqlError {
    return new SqlError(code, message, fields);
  }

  toData(): ErrorData {
    return { ...this.fields, code: this.code, message: this.message };
  }
}

/** The refusal of a feature that Damson does not have. */
export function unsupported(feature: string, fields?: ErrorFields): SqlError {
  return new SqlError(SQLSTATE.featureNotSupported, `${feature} is not supported`, fields);
}

export function toSqlError(error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  if (error instanceof Error && "code" in error && error.code === "ENOSPC") {
    return new SqlError(SQLSTATE.diskFull, "could not write to disk: no space left on device");
  }
  const internal = new SqlError(SQLSTATE.internalError, error instanceof Error ? error.message : String(error));
  internal.cause = error;
  return internal;
}

/** Generated SQL raises an error of its own choice as `error(RAISED_ERROR_PREFIX || <ErrorData as JSON>)`. */
export const RAISED_ERROR_PREFIX = "damson raised ";

export const SQLSTATE = {
  connectionException: "08000",
  connectionDoesNotExist: "08003",
  connectionFailure: "08006",
  transactionResolutionUnknown: "08007",
  protocolViolation: "08P01",
  featureNotSupported: "0A000",
  cardinalityViolation: "21000",
  dataException: "22000",
  characterNotInRepertoire: "22021",
  datetimeFieldOverflow: "22008",
  divisionByZero: "22012",
  invalidArgumentForLogarithm: "2201E",
  invalidArgumentForNtileFunction: "22014",
  invalidArgumentForNthValueFunction: "22016",
  invalidArgumentForPowerFunction: "2201F",
  invalidArgumentForWidthBucketFunction: "2201G",
  invalidDatetimeFormat: "22007",
  invalidEscapeSequence: "22025",
  invalidParameterValue: "22023",
  invalidPrecedingOrFollowingSize: "22013",
  invalidRowCountInLimitClause: "2201W",
  invalidRowCountInResultOffsetClause: "2201X",
  invalidTablesampleArgument: "2202H",
  invalidTablesampleRepeat: "2202G",
  nullValueNotAllowed: "22004",
  errorInAssignment: "22005",
  numericValueOutOfRange: "22003",
  stringDataRightTruncation: "22001",
  substringError: "22011",
  invalidTextRepresentation: "22P02",
  badCopyFileFormat: "22P04",
  untranslatableCharacter: "22P05",
  restrictViolation: "23001",
  notNullViolation: "23502",
  foreignKeyViolation: "23503",
  uniqueViolation: "23505",
  checkViolation: "23514",
  activeSqlTransaction: "25001",
  readOnlySqlTransaction: "25006",
  noActiveSqlTransaction: "25P01",
  inFailedSqlTransaction: "25P02",
  invalidSqlStatementName: "26000",
  invalidAuthorizationSpecification: "28000",
  dependentObjectsStillExist: "2BP01",
  invalidTransactionTermination: "2D000",
  functionExecutedNoReturnStatement: "2F005",
  invalidCursorName: "34000",
  externalRoutineException: "38000",
  invalidCatalogName: "3D000",
  invalidSchemaName: "3F000",
  serializationFailure: "40001",
  syntaxError: "42601",
  insufficientPrivilege: "42501",
  windowingError: "42P20",
  invalidName: "42602",
  reservedName: "42939",
  datatypeMismatch: "42804",
  indeterminateCollation: "42P22",
  wrongObjectType: "42809",
  undefinedColumn: "42703",
  undefinedFunction: "42883",
  undefinedTable: "42P01",
  undefinedParameter: "42P02",
  undefinedObject: "42704",
  duplicateColumn: "42701",
  duplicateCursor: "42P03",
  duplicatePreparedStatement: "42P05",
  duplicateObject: "42710",
  ambiguousColumn: "42702",
  invalidColumnReference: "42P10",
  invalidCursorDefinition: "42P11",
  invalidFunctionDefinition: "42P13",
  invalidTableDefinition: "42P16",
  invalidObjectDefinition: "42P17",
  withCheckOptionViolation: "44000",
  diskFull: "53100",
  outOfMemory: "53200",
  configurationLimitExceeded: "53400",
  programLimitExceeded: "54000",
  statementTooComplex: "54001",
  objectNotInPrerequisiteState: "55000",
  objectInUse: "55006",
  lockNotAvailable: "55P03",
  queryCanceled: "57014",
  adminShutdown: "57P01",
  crashShutdown: "57P02",
  cannotConnectNow: "57P03",
  ioError: "58030",
  undefinedFile: "58P01",
  fdwError: "HV000",
  fdwInvalidOptionName: "HV00D",
  internalError: "XX000",
  dataCorrupted: "XX001",
} as const;
