import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { transientPath } from "./directory.ts";
import { handOver } from "../../../postgres/user.ts";

const SHA256_BLOCK_BYTES = 64;

/** The coordinator's half of `pg_damson.signature`. */
export class SigningKey {
  readonly #key = randomBytes(SHA256_BLOCK_BYTES);

  /** Core PostgreSQL has SHA-256 and no HMAC, so it is given the key already mixed with both pads. */
  async shareWith(directory: string): Promise<void> {
    const pads = [0x36, 0x5c].map((pad) => this.#key.map((byte) => byte ^ pad));
    await writeFile(transientPath(directory, "key"), Buffer.concat(pads), { mode: 0o600 });
    await handOver(transientPath(directory, "key"));
  }

  sign(backendPid: number, message: string): string {
    return createHmac("sha256", this.#key).update(`${backendPid}:${message}`).digest("hex");
  }

  verifies(backendPid: number, message: string, signature: string): boolean {
    const [expected, given] = [Buffer.from(this.sign(backendPid, message)), Buffer.from(signature)];
    return expected.length === given.length && timingSafeEqual(expected, given);
  }
}
