// Keeps passwords out of what is recorded. The text may be malformed, or hold SQL that builds SQL, so no attempt is made
// to find the one constant that is secret: a statement that speaks of a secret loses them all.

const MASK = "***";

const SPEAKS_OF_SECRET = new RegExp(
  [
    String.raw`\b(password|user\s+mapping|(create|alter)\s+subscription|identified\s+by)\b`,
    // Apart from a setting and a date, a role has no string but its password, whatever word was typed before it.
    String.raw`\b(create|alter)\s+(role|user|group)\s(?![^';]{0,200}\bset\s)[^';]{0,300}('[^']{0,60}'[^';]{1,300})?(?<!until)\s'`,
    // An option, or a part of a URL or of a command.
    String.raw`(secret|token|passw|pwd|credential|(access|api|account|private)[._-]?key)\w{0,30}"?\s{0,9}(['=]|:(?!:))`,
    String.raw`[?&._-](pass|sig|signature)=|[?&](key|auth)=|://[^\s/:@]{0,200}:[^\s/@]{1,200}@|\bauthorization:`,
    String.raw`\s(-u|--user)[\s=]["']{0,2}[^\s:]{1,200}:`,
    String.raw`\b(pgp_\w{1,30}|(en|de)?crypt(_iv)?|hmac)\s*\(`,
  ].join("|"),
  "i",
);

/** PostgreSQL's own scanner refuses a text in which a string or a comment does not end. */
const LEXEME = new RegExp(
  [
    String.raw`(?<comment>--[^\r\n]*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<string>e'(?:[^'\\]+|\\[^]|'')*'?|'(?:[^']+|'')*'?)`,
    String.raw`(?<tag>\$(?:[a-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$)(?<body>[^]*?)(?:\k<tag>|$)`,
    String.raw`"[^"]*"?|[\w\u0080-\uffff][\w$\u0080-\uffff]*`,
  ].join("|"),
  "gi",
);

const BEFORE_CODE = /^(do|as|plpgsql)$/i;
const BEFORE_PASSWORD = /^(password|identified)$/i;
const ROLE_STATEMENT = /\b(create|alter)\s+(role|user|group)\b/i;

export function speaksOfSecret(sql: string): boolean {
  return SPEAKS_OF_SECRET.test(sql);
}

export function maskStatement(sql: string): string {
  return speaksOfSecret(sql) ? withoutConstants(sql) : sql;
}

/** For the message of a statement that speaks of a secret, which may quote any part of it. */
export function maskMessage(message: string): string {
  return message.replace(/"[^]*"|'[^]*'|\S*:\/\/\S*/g, `"${MASK}"`);
}

function withoutConstants(sql: string): string {
  const setsRole = ROLE_STATEMENT.test(sql);
  let [masked, end, previous] = ["", 0, ""];
  for (const { 0: lexeme, index, groups } of sql.matchAll(LEXEME)) {
    const { comment, string, tag, body } = groups!;
    masked += sql.slice(end, index);
    end = index + lexeme.length;
    if (comment) masked += `/* ${MASK} */`;
    else if (tag && BEFORE_CODE.test(previous)) masked += tag + withoutConstants(body) + tag;
    else if (
      setsRole &&
      BEFORE_PASSWORD.test(previous) &&
      !/^null$/i.test(lexeme) &&
      !isWhole(sql, string ?? tag, end)
    ) {
      // A password that lacks its quotes, or has one too many, could end anywhere.
      return masked + MASK;
    } else masked += (string ?? tag) ? `'${MASK}'` : lexeme;
    if (!comment) previous = lexeme;
  }
  return masked + sql.slice(end);
}

function isWhole(sql: string, constant: string | undefined, end: number): boolean {
  return constant !== undefined && /^[\s;]?$/.test(sql.charAt(end));
}
