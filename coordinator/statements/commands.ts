import { SqlError, SQLSTATE, unsupported } from "../../proto/errors.ts";
import { type Field, type Row, dataRow } from "../base/wire/rows.ts";
import { TYPES } from "../base/plan/type.ts";
import { TEXTUAL_TYPES } from "../base/wire/transcode.ts";
import type { Execution, PreparedStatement, WithTransaction } from "../context/session.ts";

/** A statement that returns no rows. `run` resolves to its command tag. */
export function command(run: () => Promise<string>): PreparedStatement {
  return { parameterTypes: [], execute: async () => finished([], await run()) };
}

/** A statement whose few rows are made as text in JavaScript. */
export function rowsStatement(
  fields: readonly Field[],
  run: () => Promise<Readonly<{ rows: readonly Row[]; tag: string }>>,
): PreparedStatement {
  return {
    parameterTypes: [],
    fields,
    async execute(_parameters, formats) {
      const binary = fields.find((field, index) => formats[index] === "binary" && !TEXTUAL_TYPES.has(field.typeOid));
      if (binary) throw unsupported(`binary format for column "${binary.name}" of this statement`);
      const { rows, tag } = await run();
      return finished(rows, tag);
    },
  };
}

export function textField(name: string): Field {
  return { name, tableOid: 0, attnum: 0, typeOid: TYPES.text.oid, typeSize: -1, typmod: -1 };
}

function finished(rows: readonly Row[], tag: string): Execution {
  async function* messages(): AsyncIterable<Buffer> {
    if (rows.length > 0) yield Buffer.concat(rows.map(dataRow));
  }
  return { rows: messages(), tag: () => tag };
}

export function requireOwnTransaction(session: WithTransaction, statement: string): void {
  if (!session.inTransactionBlock) return;
  throw new SqlError(SQLSTATE.activeSqlTransaction, `${statement} cannot run inside a transaction block`);
}
