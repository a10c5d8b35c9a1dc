// Converts between the program's values and protobuf's. They differ in one way: a `oneof kind` is a tagged union here.
import protobuf from "protobufjs";
import { SqlError, SQLSTATE } from "./errors.ts";
import { MESSAGES } from "./services.ts";

type Fields = Record<string, unknown>;
type Converter = Readonly<{ encode(value: never): unknown; decode(message: never): unknown }>;

/** The messages that stand for something other than an object with their fields. */
const SPECIAL: Readonly<Record<string, Converter>> = {
  Inputs: {
    encode: (inputs: Fields) => ({
      inOrder: Object.entries(inputs).map(([name, source]) => encode(typeNamed("Inputs.Input"), { name, source })),
    }),
    decode: ({ inOrder }: { inOrder: Fields[] }) =>
      Object.fromEntries(inOrder.map(({ name, source }) => [name, decode(typeNamed("Source"), source)])),
  },
  Row: {
    encode: (row: (string | null)[]) => ({
      cells: row.map((cell) => cell ?? ""),
      nullCells: row.flatMap((cell, at) => (cell === null ? [at] : [])),
    }),
    decode({ cells, nullCells }: { cells: (string | null)[]; nullCells: number[] }) {
      for (const at of nullCells) cells[at] = null;
      return cells;
    },
  },
  "WrittenFile.Range": {
    encode: ([minimum, maximum]: string[]) => ({ minimum, maximum }),
    decode: ({ minimum, maximum }: Fields) => [minimum, maximum],
  },
  "ForeignScan.Value": {
    encode: (value: unknown) => (typeof value === "number" ? { fieldIndex: value } : { fieldSql: value }),
    decode: ({ fieldIndex, fieldSql }: Fields) => fieldIndex ?? fieldSql,
  },
  Split: {
    encode: (split: unknown) => ({ json: JSON.stringify(split ?? null) }),
    decode: ({ json }: { json: string }): unknown => JSON.parse(json),
  },
};
type SpecialField = "cells" | "nullCells" | "minimum" | "maximum" | `field${"Index" | "Sql"}`;

const converters = new Map(Object.entries(SPECIAL).map(([name, converter]) => [typeNamed(name), converter]));

function typeNamed(name: string): protobuf.Type {
  return MESSAGES.lookupType(`damson.v1.${name}`);
}

/** protobuf.js makes a oneof of each optional field, named with an underscore. */
function tagOf(type: protobuf.Type): string | undefined {
  return type.oneofsArray.find(({ name }) => !name.startsWith("_"))?.name;
}

function convertField(field: protobuf.Field, value: unknown, convert: typeof encode): unknown {
  const type = field.resolve().resolvedType;
  const one = (item: unknown): unknown => (type instanceof protobuf.Type ? convert(type, item) : item);
  if (field.repeated) return type ? (value as unknown[]).map(one) : value;
  if (!field.map) return one(value);
  const entries = Object.entries(value as Fields).filter(([, item]) => item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, one(item)]));
}

function convertFields(type: protobuf.Type, given: Fields, convert: typeof encode): Fields {
  const converted: Fields = {};
  for (const field of type.fieldsArray) {
    if (given[field.name] !== undefined) converted[field.name] = convertField(field, given[field.name], convert);
  }
  return converted;
}

function encode(type: protobuf.Type, value: unknown): unknown {
  if (converters.has(type)) return converters.get(type)!.encode(value as never);
  const [tag, fields] = [tagOf(type), value as Fields];
  return convertFields(type, tag ? { [fields[tag] as string]: fields } : fields, encode);
}

function decode(type: protobuf.Type, message: unknown): unknown {
  if (!message) throw incomplete(type);
  if (converters.has(type)) return converters.get(type)!.decode(message as never);
  const [tag, fields] = [tagOf(type), convertFields(type, message as Fields, decode)];
  if (!tag) return fields;
  const [chosen] = Object.keys(fields);
  if (!chosen) throw incomplete(type);
  return { [tag]: chosen, ...(fields[chosen] as Fields) };
}

function incomplete({ name }: protobuf.Type): SqlError {
  return new SqlError(SQLSTATE.protocolViolation, `a message between the cluster's processes lacks its ${name}`);
}

/** The paths in a value that its message would not carry unchanged. */
type Uncarried<Value, Message, Path extends string = ""> = unknown extends Value
  ? never
  : Value extends undefined
    ? never
    : [Message] extends [string | number | boolean | Buffer]
      ? Value extends Message
        ? never
        : Path
      : [Message] extends [readonly (infer Item)[]]
        ? Value extends readonly (infer Element)[]
          ? Uncarried<Element, Item, Path>
          : Path
        : UncarriedObject<Value, Message, Path>;

type UncarriedObject<Value, Message, Path extends string> = [Message] extends [{ inOrder: { source: infer Source }[] }]
  ? Uncarried<Value[keyof Value], NonNullable<Source>, Path>
  : string extends keyof Message
    ? Uncarried<Value[keyof Value], Message[keyof Message], Path>
    : keyof Message extends SpecialField
      ? never
      : Value extends { kind: infer Tag extends string } | { ask: infer Tag extends string }
        ? Tag extends keyof Message
          ? UncarriedFields<Omit<Value, "kind" | "ask">, NonNullable<Message[Tag]>, `${Path}.${Tag}`>
          : `${Path}.${Tag}`
        : UncarriedFields<Value, Message, Path>;

/** A field that may be absent must be `optional`, or else it would arrive as zero. An absent list arrives empty. */
type UncarriedFields<Value, Message, Path extends string> = {
  [Key in keyof Value & string]: Key extends keyof Message
    ? [undefined, Message[Key]] extends [Value[Key], string | number | boolean | Buffer]
      ? `${Path}.${Key} (not optional)`
      : Uncarried<Value[Key], NonNullable<Message[Key]>, `${Path}.${Key}`>
    : `${Path}.${Key}`;
}[keyof Value & string];

export type Codec<Value, Message> = Readonly<{ encode(value: Value): Message; decode(message: Message | null): Value }>;

/** `Value`, if the generated type `Message` carries all of it. Otherwise the compiler's error says what it lacks. */
export type Carried<Value, Message> = [Uncarried<Value, Message>] extends [never]
  ? Value
  : { addToTheProtoFile: Uncarried<Value, Message> };

export function codec<Value, Message>(name: string): Codec<Carried<Value, Message>, Message> {
  const type = typeNamed(name);
  return {
    encode: (value) => encode(type, value) as Message,
    decode: (message) => decode(type, message) as Carried<Value, Message>,
  };
}
