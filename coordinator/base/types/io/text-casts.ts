/** Casts from text. The usual spellings are read here, and any other is declined, errors included. */
import { numberPair } from "../../../../proto/side-columns.ts";
import { duck, type DuckSql } from "../../../../proto/sql.ts";
import type { PgType } from "../../plan/type.ts";
import { decimalType, storedForm, type Settings, type Value } from "../form.ts";
import { DOES_NOT_FIT, FIT_SETTING, mixedScale } from "../numeric/forms.ts";
import { cases, literal, refuse, share } from "../sql.ts";
import { fastInput } from "./fast-input.ts";

/** Undefined for a type that only PostgreSQL reads. */
export function castFromText(text: DuckSql, type: PgType, settings: Settings): Value | undefined {
  if (type.typmod >= 0 || !fastInput(text, type, settings)) return undefined;
  const read = (original: DuckSql): Value => ({
    form: storedForm(type),
    sql: share([original], (x) => {
      const { accepts, value } = fastInput(x, type, settings)!;
      return cases([
        [accepts, value],
        [duck`${x} IS NOT NULL`, refuse(`this spelling of ${type.kind}`)],
      ]);
    }),
  });
  return type.kind === "numeric" ? numericFromText(text, settings, read) : read(text);
}

const USUAL_NUMBER = { precision: 18, scale: 6, wide: false, tentative: true };

/** Most numbers in text are short, so a tentative run takes them all to be. */
export function numericFromText(text: DuckSql, settings: Settings, otherwise: (text: DuckSql) => Value): Value {
  if (settings[FIT_SETTING] !== "tentative") return otherwise(text);
  const { precision, scale } = USUAL_NUMBER;
  const usual = literal(String.raw`-?\d{1,${precision - scale}}(\.\d{1,${scale}})?`);
  const sql = share([text], (x) =>
    cases([
      [duck`regexp_full_match(${x}, ${usual})`, numberPair(x, decimalType(USUAL_NUMBER))],
      [duck`${x} IS NOT NULL`, DOES_NOT_FIT],
    ]),
  );
  return { sql, form: mixedScale(sql, sql, USUAL_NUMBER).form };
}
