import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import type { Table } from "../../base/plan/table.ts";

/** The plan is for a placement that the table no longer has. Under READ COMMITTED, planning again is enough. */
export class PlacementChanged extends SqlError {
  constructor({ name }: Table) {
    super(SQLSTATE.serializationFailure, `table "${name}" was redistributed while the statement was being planned`, {
      hint: "Run the transaction again.",
    });
  }
}
