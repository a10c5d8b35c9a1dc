// The commonest spellings of values. Checking them while the bytes are scanned anyway is cheaper than in SQL.

/** Every text of a field's shape is one that its `fast.accepts`, or, if it has no `fast`, is canonical. */
export type Shape = Readonly<
  | { kind: "text"; maxBytes: number }
  /** An optional minus, 1 to `whole` digits, and optionally a point and 1 to `fraction` digits. */
  | { kind: "number"; whole: number; fraction: number }
  | { kind: "date" }
  | { kind: "timestamp"; fraction: number }
  /** Of bytes, not characters. If it `ascends`, its first group must be less than its second, where both match. */
  | { kind: "pattern"; pattern: string; ascends?: boolean }
  | { kind: "json" }
  /** JSON, which is made canonical as it is checked. */
  | { kind: "jsonb" }
>;

const ZERO = 0x30;
const MINUS = 0x2d;
const POINT = 0x2e;
const COLON = 0x3a;
const DATE_BYTES = 10;
const TIMESTAMP_BYTES = 19;
const MONTH_DAYS = Uint8Array.of(0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31);

// Each of these gives the end of the longest value that starts at `start`, or `start`. The bytes end in a newline.

export function skipNumber(bytes: Buffer, start: number, whole: number, fraction: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  const point = skipDigits(bytes, first);
  return point === first || point - first > whole ? start : skipFraction(bytes, point, fraction);
}

export function skipDate(bytes: Buffer, start: number): number {
  if (start + DATE_BYTES >= bytes.length || bytes[start + 4] !== MINUS || bytes[start + 7] !== MINUS) return start;
  const century = twoDigits(bytes, start);
  const year = twoDigits(bytes, start + 2);
  const month = twoDigits(bytes, start + 5);
  const day = twoDigits(bytes, start + 8);
  if (century < 10 || century > 29 || year > 99 || month > 12 || day < 1 || day > MONTH_DAYS[month]) return start;
  return month === 2 && day === 29 && (year || century) % 4 !== 0 ? start : start + DATE_BYTES;
}

export function skipTimestamp(bytes: Buffer, start: number, fraction: number): number {
  const at = skipDate(bytes, start);
  if (at === start || start + TIMESTAMP_BYTES >= bytes.length || (bytes[at] !== 0x20 && bytes[at] !== 0x54)) return at;
  if (bytes[at + 3] !== COLON || bytes[at + 6] !== COLON) return at;
  if (twoDigits(bytes, at + 1) > 23 || twoDigits(bytes, at + 4) > 59 || twoDigits(bytes, at + 7) > 59) return at;
  return skipFraction(bytes, start + TIMESTAMP_BYTES, fraction);
}

function skipFraction(bytes: Buffer, point: number, digits: number): number {
  if (bytes[point] !== POINT) return point;
  const end = skipDigits(bytes, point + 1);
  return end === point + 1 || end - point - 1 > digits ? point : end;
}

function skipDigits(bytes: Buffer, start: number): number {
  let at = start;
  while ((bytes[at] - ZERO) >>> 0 < 10) at++;
  return at;
}

/** 100 unless both are digits. */
function twoDigits(bytes: Buffer, at: number): number {
  const tens = bytes[at] - ZERO;
  const ones = bytes[at + 1] - ZERO;
  return tens >>> 0 < 10 && ones >>> 0 < 10 ? tens * 10 + ones : 100;
}
