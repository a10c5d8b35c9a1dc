import { cases, choose, literal, refuse, share } from "../sql.ts";
import { toLocal, type Zone } from "./zone.ts";

const FIRST_DAY_AD = "TIMESTAMP '0001-01-01'";
/** DuckDB's timestamps end 30 years before PostgreSQL's. */
const LATE_TIMESTAMP = refuse("a timestamp after the year 294246");

export function dateText(date: string): string {
  return `replace(${date}::VARCHAR, '(BC)', 'BC')`;
}

function withEra(local: string, offset: string): string {
  return cases(
    [
      [`isinf(${local})`, `${local}::VARCHAR`],
      [`${local} < ${FIRST_DAY_AD}`, `concat(replace(${local}::VARCHAR, ' (BC)', ''), ${offset}, ' BC')`],
    ],
    offset === "''" ? `${local}::VARCHAR` : `${local}::VARCHAR || ${offset}`,
  );
}

export function timestampText(timestamp: string, offset = "''"): string {
  return share([timestamp], (local) => withEra(local, offset));
}

/** Such as `+05:30`. Seconds appear only where they are not zero, and so do minutes unless `withMinutes`. */
export function offsetText(seconds: string, withMinutes = false): string {
  return share([seconds], (offset) => {
    const clock = `(TIME '00:00' + to_seconds(abs(${offset})))::VARCHAR`;
    const length = cases(
      [
        [`${offset} % 60 <> 0`, "8"],
        [withMinutes ? "true" : `${offset} % 3600 <> 0`, "5"],
      ],
      "2",
    );
    return `(${choose(`${offset} < 0`, "'-'", "'+'")} || left(${clock}, ${length}))`;
  });
}

export const offsetBetween = (instant: string, local: string): string => `date_diff('second', ${instant}, ${local})`;

export function timestamptzText(timestamp: string, zone: Zone): string {
  if (zone === 0) return timestampText(timestamp, "'+00'");
  return share([timestamp], (instant) =>
    share([toLocal(instant, zone)], (local) => withEra(local, offsetText(offsetBetween(instant, local)))),
  );
}

const ERA = String.raw`^(\S+)(.*) BC$`;

/** Canonical text of a date, timestamp or timestamptz as a literal for DuckDB, which writes the era after the day. */
export function datetimeConstant(text: string, type: "DATE" | "TIMESTAMP"): string {
  if (type === "TIMESTAMP" && parseInt(text) > 294246) return `${LATE_TIMESTAMP}::TIMESTAMP`;
  return `${literal(text.replace("+00", "").replace(new RegExp(ERA), "$1 (BC)$2"))}::${type}`;
}

export function datetimeFromText(text: string, type: "DATE" | "TIMESTAMP"): string {
  return share([text], (x) => {
    const reordered = choose(`suffix(${x}, 'BC')`, `regexp_replace(${x}, '${ERA}', '\\1 (BC)\\2')`, x);
    const isLate = `strpos(${x}, '-') = 7 AND ${x} >= '294247'`;
    return cases([type === "TIMESTAMP" && [isLate, LATE_TIMESTAMP]], `(${reordered})::${type}`);
  });
}
