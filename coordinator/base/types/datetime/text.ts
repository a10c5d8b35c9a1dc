import { duck, type DuckSql } from "../../../../proto/sql.ts";
import { cases, choose, literal, refuse, share } from "../sql.ts";
import { toLocal, type Zone } from "./zone.ts";

const FIRST_DAY_AD = "TIMESTAMP '0001-01-01'";
/** DuckDB's timestamps end 30 years before PostgreSQL's. */
const LATE_TIMESTAMP = refuse("a timestamp after the year 294246");

export function dateText(date: DuckSql): DuckSql {
  return duck`replace(${date}::VARCHAR, '(BC)', 'BC')`;
}

function withEra(local: DuckSql, offset: DuckSql): DuckSql {
  return cases(
    [
      [duck`isinf(${local})`, duck`${local}::VARCHAR`],
      [duck`${local} < ${FIRST_DAY_AD}`, duck`concat(replace(${local}::VARCHAR, ' (BC)', ''), ${offset}, ' BC')`],
    ],
    offset.text === "''" ? duck`${local}::VARCHAR` : duck`${local}::VARCHAR || ${offset}`,
  );
}

export function timestampText(timestamp: DuckSql, offset = duck`''`): DuckSql {
  return share([timestamp], (local) => withEra(local, offset));
}

/** Such as `+05:30`. Seconds appear only where they are not zero, and so do minutes unless `withMinutes`. */
export function offsetText(seconds: DuckSql, withMinutes = false): DuckSql {
  return share([seconds], (offset) => {
    const clock = duck`(TIME '00:00' + to_seconds(abs(${offset})))::VARCHAR`;
    const length = cases(
      [
        [duck`${offset} % 60 <> 0`, duck`8`],
        [withMinutes ? duck`true` : duck`${offset} % 3600 <> 0`, duck`5`],
      ],
      duck`2`,
    );
    return duck`(${choose(duck`${offset} < 0`, duck`'-'`, duck`'+'`)} || left(${clock}, ${length}))`;
  });
}

export const offsetBetween = (instant: DuckSql, local: DuckSql): DuckSql =>
  duck`date_diff('second', ${instant}, ${local})`;

export function timestamptzText(timestamp: DuckSql, zone: Zone): DuckSql {
  if (zone === 0) return timestampText(timestamp, duck`'+00'`);
  return share([timestamp], (instant) =>
    share([toLocal(instant, zone)], (local) => withEra(local, offsetText(offsetBetween(instant, local)))),
  );
}

const ERA = String.raw`^(\S+)(.*) BC$`;

/** Canonical text of a date, timestamp or timestamptz as a literal for DuckDB, which writes the era after the day. */
export function datetimeConstant(text: string, type: "DATE" | "TIMESTAMP"): DuckSql {
  if (type === "TIMESTAMP" && parseInt(text) > 294246) return duck`${LATE_TIMESTAMP}::TIMESTAMP`;
  return duck`${literal(text.replace("+00", "").replace(new RegExp(ERA), "$1 (BC)$2"))}::${type}`;
}

export function datetimeFromText(text: DuckSql, type: "DATE" | "TIMESTAMP"): DuckSql {
  return share([text], (x) => {
    const reordered = choose(duck`suffix(${x}, 'BC')`, duck`regexp_replace(${x}, ${literal(ERA)}, '\1 (BC)\2')`, x);
    const isLate = duck`strpos(${x}, '-') = 7 AND ${x} >= '294247'`;
    return cases([type === "TIMESTAMP" && [isLate, LATE_TIMESTAMP]], duck`(${reordered})::${type}`);
  });
}
