import { isUtf8 } from "node:buffer";
import { SQLSTATE, type ErrorData } from "../../../proto/errors.ts";
import type { Dialect } from "./dialect.ts";

/** UTF-8 has neither byte, so they mark a line that could not be converted to it, and make its row a bad one. */
export const INVALID_LINE = 0xff;
export const UNTRANSLATABLE_LINE = 0xfe;

/** For a reader that only passes rows on. */
export const UNKNOWN_ENCODING = "SQL_ASCII";

export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}

/** What PostgreSQL says of the first character that is not valid. */
export function encodingFault(bytes: Buffer, { encoding }: Pick<Dialect, "encoding">): ErrorData | undefined {
  if (encoding === UNKNOWN_ENCODING || isText(bytes)) return undefined;
  const code = SQLSTATE.characterNotInRepertoire;
  if (encoding !== "UTF8") {
    const hint = "If the file has another encoding, name it with the ENCODING option.";
    if (bytes.find((byte) => byte >= UNTRANSLATABLE_LINE) === UNTRANSLATABLE_LINE) {
      const message = `a character in encoding "${encoding}" has no equivalent in encoding "UTF8"`;
      return { code: SQLSTATE.untranslatableCharacter, message, hint };
    }
    return { code, message: `invalid byte sequence for encoding "${encoding}"`, hint };
  }
  for (let at = 0; ;) {
    const lead = bytes[at];
    const length = lead >= 0xf8 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 1;
    if ((lead === 0 || lead >= 0x80) && !isText(bytes.subarray(at, at + length))) {
      const spelled = [...bytes.subarray(at, at + length)].map((byte) => `0x${byte.toString(16).padStart(2, "0")}`);
      const hint =
        lead === 0
          ? "Text cannot hold a zero byte. If the file is UTF-16, save it as UTF-8."
          : "If the file has another encoding, name it with the ENCODING option, such as ENCODING 'WIN1252'.";
      return { code, message: `invalid byte sequence for encoding "UTF8": ${spelled.join(" ")}`, hint };
    }
    at += length;
  }
}
