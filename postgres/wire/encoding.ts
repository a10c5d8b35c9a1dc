import { isAscii, isUtf8 } from "node:buffer";
import iconv from "iconv-lite";
import { SqlError, SQLSTATE, unsupported } from "../../proto/errors.ts";

/** A `client_encoding`. Both the client's connection and its backend's speak it. */
export interface Encoding {
  readonly name: string;
  /** False when text travels as the UTF-8 that it is stored as. */
  readonly converts: boolean;
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

/** Only single-byte encodings, on whose tables PostgreSQL and iconv agree. */
const CHARSETS: Readonly<Record<string, string>> = {
  LATIN1: "iso-8859-1",
  LATIN2: "iso-8859-2",
  LATIN3: "iso-8859-3",
  LATIN4: "iso-8859-4",
  LATIN5: "iso-8859-9",
  LATIN6: "iso-8859-10",
  LATIN7: "iso-8859-13",
  LATIN8: "iso-8859-14",
  LATIN9: "iso-8859-15",
  LATIN10: "iso-8859-16",
  ISO_8859_5: "iso-8859-5",
  ISO_8859_6: "iso-8859-6",
  ISO_8859_7: "iso-8859-7",
  ISO_8859_8: "iso-8859-8",
  KOI8R: "koi8-r",
  KOI8U: "koi8-u",
  WIN866: "cp866",
  ...Object.fromEntries([874, 1250, 1251, 1252, 1253, 1254, 1256, 1257, 1258].map((n) => [`WIN${n}`, `cp${n}`])),
};

const REPLACEMENT = "\ufffd";

export const UTF8: Encoding = {
  name: "UTF8",
  converts: false,
  encode: (text) => Buffer.from(text),
  decode(bytes) {
    const text = bytes.toString();
    if (!/[\0\ufffd]/.test(text) || (isUtf8(bytes) && !bytes.includes(0))) return text;
    const bad = Buffer.from(text).findIndex((byte, index) => byte !== bytes[index] || byte === 0);
    const message = `invalid byte sequence for encoding "UTF8": ${hex([bytes[bad] ?? bytes.at(-1)])}`;
    throw new SqlError(SQLSTATE.characterNotInRepertoire, message);
  },
};

/** `name` is spelled as the host reports it. */
export function encodingNamed(name: string): Encoding {
  if (name === "UTF8" || name === "UNICODE" || name === "SQL_ASCII") return UTF8;
  const charset = CHARSETS[name];
  return {
    name,
    converts: true,
    decode(bytes) {
      if (isAscii(bytes) || bytes.includes(0)) return UTF8.decode(bytes);
      if (!charset) throw refusal(name);
      const text = iconv.decode(bytes, charset);
      const bad = text.indexOf(REPLACEMENT);
      if (bad >= 0) throw untranslatable([bytes[bad]], name, "UTF8");
      return text;
    },
    encode(text) {
      const utf8 = Buffer.from(text);
      if (isAscii(utf8)) return utf8;
      if (!charset) throw refusal(name);
      const bytes = iconv.encode(text, charset);
      const back = iconv.decode(bytes, charset);
      const bad = [...text].find((character, index) => character !== back[index] || character === REPLACEMENT);
      if (bad) throw untranslatable([...Buffer.from(bad)], "UTF8", name);
      return bytes;
    },
  };
}

/** For messages, which must get through even if a character is lost. */
export function lenient(encoding: Encoding): Pick<Encoding, "decode" | "encode"> {
  const charset = CHARSETS[encoding.name] ?? (encoding.converts ? "ascii" : "utf8");
  return { decode: (bytes) => iconv.decode(bytes, charset), encode: (text) => iconv.encode(text, charset) };
}

function refusal(name: string): SqlError {
  return unsupported(`non-ASCII text in client encoding "${name}"`, { hint: "Set client_encoding to UTF8." });
}

function untranslatable(bytes: readonly number[], from: string, to: string): SqlError {
  return new SqlError(
    SQLSTATE.untranslatableCharacter,
    `character with byte sequence ${hex(bytes)} in encoding "${from}" has no equivalent in encoding "${to}"`,
  );
}

function hex(bytes: readonly number[]): string {
  return bytes.map((byte) => `0x${byte.toString(16).padStart(2, "0")}`).join(" ");
}
