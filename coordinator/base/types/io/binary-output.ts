import { duck, type DuckSql, type EngineType } from "../../../../proto/sql.ts";
import type { PgType } from "../../plan/type.ts";
import { daysOf, microsOf, monthsOf } from "../datetime/interval.ts";
import type { Value } from "../form.ts";
import { isNegative, scaleOf, zeros } from "../numeric/digits.ts";
import { digitsOf } from "../numeric/forms.ts";
import { cases, choose, mapList, share } from "../sql.ts";
import { canonicalText } from "./output.ts";

/** The big-endian bytes of a number. */
const bytesOf = (sql: DuckSql, type: EngineType): DuckSql => duck`(${sql})::${type}::BIT::BLOB`;

export function canOutputBinary({ kind }: PgType): boolean {
  return kind !== "array" && kind !== "opaque";
}

/** What the type's send function gives. */
export function outputBinary(value: Value): DuckSql {
  const { sql, form } = value;
  switch (form.type.kind) {
    case "bool":
      return bytesOf(sql, "TINYINT");
    case "int2":
    case "int4":
    case "int8":
    case "float4":
    case "float8":
      return duck`(${sql})::BIT::BLOB`;
    case "numeric":
      return share([digitsOf(value)], numericBytes);
    case "bytea":
      return sql;
    case "uuid":
      return duck`unhex(replace(${sql}::VARCHAR, '-', ''))`;
    case "jsonb":
      return duck`('\x01'::BLOB || encode(${sql}))`;
    case "date":
      return sinceMillennium(sql, (x) => duck`${x} - DATE '2000-01-01'`, "INTEGER", 31n);
    case "timestamp":
    case "timestamptz":
      return sinceMillennium(sql, (x) => duck`epoch_us(${x}) - epoch_us(TIMESTAMP '2000-01-01')`, "BIGINT", 63n);
    case "time":
      return bytesOf(duck`epoch_us(${sql})`, "BIGINT");
    case "interval":
      return share(
        [sql],
        (x) =>
          duck`(${bytesOf(microsOf(x), "BIGINT")} || ${bytesOf(daysOf(x), "INTEGER")} || ${bytesOf(monthsOf(x), "INTEGER")})`,
      );
    default:
      return duck`encode(${canonicalText(value)})`;
  }
}

function sinceMillennium(sql: DuckSql, distance: (x: DuckSql) => DuckSql, type: EngineType, bits: bigint): DuckSql {
  const number = share([sql], (x) =>
    cases(
      [
        [duck`${x} = 'infinity'`, duck`'${2n ** bits - 1n}'::${type}`],
        [duck`${x} = '-infinity'`, duck`'${-(2n ** bits)}'::${type}`],
      ],
      distance(x),
    ),
  );
  return bytesOf(number, type);
}

/** The count of base-10,000 digits, the weight of the first, the sign and the scale, then those digits. */
function numericBytes(x: DuckSql): DuckSql {
  const finite = share([duck`ltrim(split_part(${x}, '.', 1), '-')`], (whole) =>
    share([duck`${zeros(duck`-strlen(${whole}) & 3`)} || ${whole} || split_part(${x}, '.', 2)`], (aligned) =>
      share([duck`(strlen(${aligned}) - strlen(ltrim(${aligned}, '0'))) // 4`], (skipped) =>
        share([duck`rtrim(substr(${aligned}, 4 * ${skipped} + 1), '0')`], (digits) => {
          const weight = choose(
            duck`${digits} = ''`,
            duck`0`,
            duck`((strlen(${whole}) + 3) // 4 - 1 - ${skipped}) & 65535`,
          );
          const header = duck`[(strlen(${digits}) + 3) // 4, ${weight}, ${choose(isNegative(x), duck`16384`, duck`0`)}, ${scaleOf(x)}]`;
          const groups = mapList(
            duck`range(1, strlen(${digits}) + 1, 4)`,
            (at) => duck`rpad(substr(${digits}, ${at}, 4), 4, '0')::BIGINT`,
          );
          const words = mapList(duck`list_concat(${header}, ${groups})`, (word) => duck`printf('%04x', ${word})`);
          return duck`list_aggregate(${words}, 'string_agg', '')`;
        }),
      ),
    ),
  );
  const hex = cases([
    [duck`${x} = 'NaN'`, duck`'00000000c0000000'`],
    [duck`${x} = 'Infinity'`, duck`'00000000d0000020'`],
    [duck`${x} = '-Infinity'`, duck`'00000000f0000020'`],
    [duck`${x} IS NOT NULL`, finite],
  ]);
  return duck`unhex(${hex})`;
}
