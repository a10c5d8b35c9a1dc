import { randomBytes } from "node:crypto";
import { pg, type PgSql } from "../../../proto/sql.ts";

/** Starts the name of whatever we declare among a user's variables. No user's code can know it. */
export const OWN = `damson ${randomBytes(6).toString("hex")}`;

export const ownName = (name: string): PgSql => pg.identifier(`${OWN} ${name}`);
