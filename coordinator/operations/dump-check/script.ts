/** `line` is where the text starts, counted from 1. */
export type ScriptPart = Readonly<{ line: number; text: string }>;

const OPENER = /--|\/\*|(?<![\w$])[eE]'|'|"|(?<![\w$])\$(?:[\p{L}_][\p{L}\w]*)?\$|[^\s\w$]|[\w$]+/gu;
const COPY_FROM_STDIN = /^\s*COPY\b[^]*\bFROM\s+stdin\b/i;

/** Follows quotes and comments from line to line, to tell where a statement ends. */
class Lexer {
  /** What is open: a quote, a dollar quote or a comment. */
  #open?: string;
  #commentDepth = 0;
  #parentheses = 0;
  /** The last thing seen outside comments. */
  last = "";

  get isBetweenStatements(): boolean {
    return this.#open === undefined && this.#parentheses <= 0 && (this.last === "" || this.last === ";");
  }

  read(line: string): void {
    for (let at = 0; at < line.length;) {
      if (this.#open !== undefined) {
        at = this.#close(line, at);
        continue;
      }
      OPENER.lastIndex = at;
      const token = OPENER.exec(line)?.[0];
      if (token === undefined || token === "--") return;
      at = OPENER.lastIndex;
      if (token === "/*") this.#commentDepth = 1;
      else this.last = token;
      if (/^(\/\*|[eE]?'|"|\$[\p{L}\w]*\$)$/u.test(token)) this.#open = token;
      this.#parentheses += Number(token === "(") - Number(token === ")");
    }
  }

  /** Gives the place after what closes or nests the open construct, or the line's end. */
  #close(line: string, from: number): number {
    const open = this.#open!;
    if (open !== "/*" && !/^[eE]'$/.test(open)) {
      const end = line.indexOf(open, from);
      if (end >= 0) this.#open = undefined;
      return end < 0 ? line.length : end + open.length;
    }
    const pattern = open === "/*" ? /\/\*|\*\//g : /\\.|''|'/g;
    pattern.lastIndex = from;
    const found = pattern.exec(line)?.[0];
    if (found === "/*") this.#commentDepth++;
    if (found === "'" || (found === "*/" && --this.#commentDepth === 0)) this.#open = undefined;
    return found === undefined ? line.length : pattern.lastIndex;
  }
}

/** The SQL of a psql script, in parts that end with a statement. Backslash commands and COPY's data are left out. */
export async function* sqlOfScript(lines: AsyncIterable<string> | Iterable<string>): AsyncIterable<ScriptPart> {
  let lexer = new Lexer();
  let pending: string[] = [];
  let number = 0;
  let isInData = false;
  for await (const line of lines) {
    number++;
    if (isInData) isInData = line !== "\\.";
    else if (pending.length > 0 || !line.startsWith("\\")) {
      lexer.read(line);
      if (lexer.last !== "" || !lexer.isBetweenStatements || pending.length > 0) pending.push(line);
      if (pending.length === 0 || !lexer.isBetweenStatements) continue;
      const text = pending.join("\n");
      yield { line: number - pending.length + 1, text };
      isInData = COPY_FROM_STDIN.test(text);
      [lexer, pending] = [new Lexer(), []];
    }
  }
  if (pending.length > 0) yield { line: number - pending.length + 1, text: pending.join("\n") };
}
