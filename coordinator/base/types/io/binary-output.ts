import type { PgType } from "../../plan/type.ts";
import { daysOf, microsOf, monthsOf } from "../datetime/interval.ts";
import type { Value } from "../form.ts";
import { isNegative, scaleOf, zeros } from "../numeric/digits.ts";
import { digitsOf } from "../numeric/forms.ts";
import { cases, choose, mapList, share } from "../sql.ts";
import { canonicalText } from "./output.ts";

/** The big-endian bytes of a number. */
export const bytesOf = (sql: string, type: string): string => `(${sql})::${type}::BIT::BLOB`;

export function canOutputBinary({ kind }: PgType): boolean {
  return kind !== "array" && kind !== "opaque";
}

/** What the type's send function gives. */
export function outputBinary(value: Value): string {
  const { sql, form } = value;
  switch (form.type.kind) {
    case "bool":
      return bytesOf(sql, "TINYINT");
    case "int2":
    case "int4":
    case "int8":
    case "float4":
    case "float8":
      return `(${sql})::BIT::BLOB`;
    case "numeric":
      return share([digitsOf(value)], numericBytes);
    case "bytea":
      return sql;
    case "uuid":
      return `unhex(replace(${sql}::VARCHAR, '-', ''))`;
    case "jsonb":
      return `('\\x01'::BLOB || encode(${sql}))`;
    case "date":
      return sinceMillennium(sql, (x) => `${x} - DATE '2000-01-01'`, "INTEGER", 31n);
    case "timestamp":
    case "timestamptz":
      return sinceMillennium(sql, (x) => `epoch_us(${x}) - epoch_us(TIMESTAMP '2000-01-01')`, "BIGINT", 63n);
    case "time":
      return bytesOf(`epoch_us(${sql})`, "BIGINT");
    case "interval":
      return share(
        [sql],
        (x) =>
          `(${bytesOf(microsOf(x), "BIGINT")} || ${bytesOf(daysOf(x), "INTEGER")} || ${bytesOf(monthsOf(x), "INTEGER")})`,
      );
    default:
      return `encode(${canonicalText(value)})`;
  }
}

function sinceMillennium(sql: string, distance: (x: string) => string, type: string, bits: bigint): string {
  const number = share([sql], (x) =>
    cases(
      [
        [`${x} = 'infinity'`, `'${2n ** bits - 1n}'::${type}`],
        [`${x} = '-infinity'`, `'${-(2n ** bits)}'::${type}`],
      ],
      distance(x),
    ),
  );
  return bytesOf(number, type);
}

/** The count of base-10,000 digits, the weight of the first, the sign and the scale, then those digits. */
function numericBytes(x: string): string {
  const finite = share([`ltrim(split_part(${x}, '.', 1), '-')`], (whole) =>
    share([`${zeros(`-strlen(${whole}) & 3`)} || ${whole} || split_part(${x}, '.', 2)`], (aligned) =>
      share([`(strlen(${aligned}) - strlen(ltrim(${aligned}, '0'))) // 4`], (skipped) =>
        share([`rtrim(substr(${aligned}, 4 * ${skipped} + 1), '0')`], (digits) => {
          const weight = choose(`${digits} = ''`, "0", `((strlen(${whole}) + 3) // 4 - 1 - ${skipped}) & 65535`);
          const header = `[(strlen(${digits}) + 3) // 4, ${weight}, ${choose(isNegative(x), "16384", "0")}, ${scaleOf(x)}]`;
          const groups = mapList(
            `range(1, strlen(${digits}) + 1, 4)`,
            (at) => `rpad(substr(${digits}, ${at}, 4), 4, '0')::BIGINT`,
          );
          const words = mapList(`list_concat(${header}, ${groups})`, (word) => `printf('%04x', ${word})`);
          return `list_aggregate(${words}, 'string_agg', '')`;
        }),
      ),
    ),
  );
  const hex = cases([
    [`${x} = 'NaN'`, "'00000000c0000000'"],
    [`${x} = 'Infinity'`, "'00000000d0000020'"],
    [`${x} = '-Infinity'`, "'00000000f0000020'"],
    [`${x} IS NOT NULL`, finite],
  ]);
  return `unhex(${hex})`;
}
