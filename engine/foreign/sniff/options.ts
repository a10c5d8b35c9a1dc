import { CSV, type Dialect } from "../text/dialect.ts";

/** The options of COPY or of a foreign table that make this dialect of plain CSV. Lists hold indexes of fields. */
export function optionsOf(dialect: Partial<Dialect>): [name: string, value: string | readonly number[]][] {
  const { delimiter, quote, escape, header, skipLines, isTidy, trims, forceNull, refusesLeadingZeros } = dialect;
  const options = {
    delimiter: delimiter !== CSV.delimiter && delimiter,
    quote: quote !== CSV.quote && quote,
    escape: escape !== quote && escape,
    null: dialect.null,
    skip_lines: skipLines && String(skipLines),
    header: header && String(header !== "none"),
    tidy: isTidy && "true",
    trim_fields: trims && "true",
    date_order: dialect.dateOrder,
    decimal_mark: dialect.decimalMark,
    force_null: forceNull?.length && forceNull,
    refuse_leading_zeros: refusesLeadingZeros?.length && refusesLeadingZeros,
  };
  return Object.entries(options).flatMap(([name, value]) => (value ? [[name, value]] : []));
}
