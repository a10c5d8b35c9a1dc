import { randomBytes } from "node:crypto";

/** Starts the name of whatever we declare among a user's variables. No user's code can know it. */
export const OWN = `damson ${randomBytes(6).toString("hex")}`;
