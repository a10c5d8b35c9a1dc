/** Casts from text, for the types whose whole input syntax is small enough to repeat here. */
import { SQLSTATE } from "../../../../proto/errors.ts";
import { duck, type DuckSql, type EngineType } from "../../../../proto/sql.ts";
import type { PgType } from "../../plan/type.ts";
import { engineType, type Value } from "../form.ts";
import { scaleOf, withPoint, zeros } from "../numeric/digits.ts";
import { digits } from "../numeric/forms.ts";
import { cases, choose, literal, raiseComputed, refuse, share, type Branch } from "../sql.ts";

const NAMES: Readonly<Record<string, string>> = {
  bool: "boolean",
  int2: "smallint",
  int4: "integer",
  int8: "bigint",
  float4: "real",
  float8: "double precision",
  numeric: "numeric",
  uuid: "uuid",
};

const DIGITS = String.raw`\d(_?\d)*`;
const OTHER_BASES = "[-+]?0(x(_?[0-9a-f])+|o(_?[0-7])+|b(_?[01])+)";
const INFINITY = "[-+]?inf(inity)?";

const matches = (text: DuckSql, pattern: string): DuckSql => duck`regexp_full_match(${text}, ${literal(pattern)})`;

/** Undefined for a type that the host must read. */
export function castFromText(text: DuckSql, type: PgType): Value | DuckSql | undefined {
  const name = NAMES[type.kind];
  if (!name || type.typmod >= 0) return undefined;
  const sql = share([text], (original) =>
    share([duck`lower(trim(${original}, ${literal(" \t\n\v\f\r")}))`], (x) => {
      const invalid = raiseComputed(SQLSTATE.invalidTextRepresentation, {
        message: duck`${literal(`invalid input syntax for type ${name}: "`)} || ${original} || '"'`,
      });
      const tooLarge = raiseComputed(SQLSTATE.numericValueOutOfRange, {
        message: duck`'${type.kind.startsWith("int") ? "value " : ""}"' || ${original} || ${literal(`" is out of range for type ${name}`)}`,
      });
      // `lower` would turn a few other letters into ASCII ones.
      const isAscii = duck`strlen(${original}) = length(${original})`;
      const spellings = spellingsOf(type.kind === "uuid" ? original : x, type, tooLarge);
      return cases([[duck`${x} IS NULL`, duck`NULL`], [duck`NOT ${isAscii}`, invalid], ...spellings], invalid);
    }),
  );
  return type.kind === "numeric" ? digits(sql, false) : sql;
}

function spellingsOf(x: DuckSql, type: PgType, tooLarge: DuckSql): Branch[] {
  const engine = engineType({ kind: "plain", type });
  const otherBase = refuse(`casting text that is not in base 10 to ${NAMES[type.kind]}`);
  switch (type.kind) {
    case "bool":
      return [
        [matches(x, "t(r(ue?)?)?|y(es?)?|on|1"), duck`true`],
        [matches(x, "f(a(l(se?)?)?)?|no?|off?|0"), duck`false`],
      ];
    case "uuid": {
      const groups = "([0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}";
      return [[matches(x, `${groups}|\\{${groups}\\}`), duck`translate(${x}, '{}-', '')::UUID`]];
    }
    case "float4":
    case "float8":
      return [
        [matches(x, String.raw`[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?`), floatFromText(x, engine, tooLarge)],
        [matches(x, `${INFINITY}|[-+]?nan`), duck`${x}::${engine}`],
        [matches(x, String.raw`[-+]?(0x|nan\().*`), otherBase],
      ];
    case "numeric":
      return [
        [matches(x, String.raw`[-+]?(${DIGITS}(\.(${DIGITS})?)?|\.${DIGITS})(e[-+]?${DIGITS})?`), numericFromText(x)],
        [duck`${x} = 'nan'`, duck`'NaN'`],
        [matches(x, INFINITY), choose(duck`prefix(${x}, '-')`, duck`'-Infinity'`, duck`'Infinity'`)],
        [matches(x, OTHER_BASES), otherBase],
      ];
    default:
      return [
        [matches(x, `[-+]?${DIGITS}`), duck`coalesce(TRY_CAST(replace(${x}, '_', '') AS ${engine}), ${tooLarge})`],
        [matches(x, OTHER_BASES), otherBase],
      ];
  }
}

function floatFromText(x: DuckSql, engine: EngineType, tooLarge: DuckSql): DuckSql {
  return share([duck`TRY_CAST(${x} AS ${engine})`], (float) =>
    choose(duck`isfinite(${float}) AND (${float} <> 0 OR NOT regexp_matches(${x}, '^[^e]*[1-9]'))`, float, tooLarge),
  );
}

/** Well inside PostgreSQL's limits on digits before and after the point. */
const LARGEST_EXPONENT = 9999;

function numericFromText(x: DuckSql): DuckSql {
  return share([duck`string_split(replace(ltrim(${x}, '+'), '_', '') || 'e0', 'e')`], (parts) =>
    share([duck`${parts}[1]`, duck`TRY_CAST(${parts}[2] AS BIGINT)`], (mantissa, exponent) => {
      const scale = duck`(${scaleOf(mantissa)} - ${exponent})`;
      return choose(
        duck`${exponent} BETWEEN -${LARGEST_EXPONENT} AND ${LARGEST_EXPONENT}`,
        withPoint(duck`replace(${mantissa}, '.', '') || ${zeros(duck`-${scale}`)}`, duck`greatest(${scale}, 0)`),
        refuse(`casting text with an exponent beyond ${LARGEST_EXPONENT} to numeric`),
      );
    }),
  );
}
