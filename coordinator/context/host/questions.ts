// The coordinator's half of `pg_damson.ask`.
import { rename, rm, writeFile } from "node:fs/promises";
import { toSqlError } from "../../../proto/errors.ts";
import type { Report } from "../../../postgres/wire/reports.ts";
import { privatePath } from "./directory.ts";
import { handOver } from "../../../postgres/user.ts";
import type { SigningKey } from "./signing-key.ts";

const QUESTION_CODE = "DQ000";

export function isQuestion(key: SigningKey, backendPid: number, notice: Report): boolean {
  return notice.code === QUESTION_CODE && key.verifies(backendPid, `ask:${notice.message}`, notice.detail ?? "");
}

export async function answerQuestion(
  directory: string,
  backendPid: number,
  notice: Report,
  respond: (topic: string, argument: string) => unknown,
): Promise<void> {
  const [number, topic, argument] = JSON.parse(Buffer.from(notice.message, "hex").toString()) as string[];
  let answer: string;
  try {
    answer = JSON.stringify({ value: (await respond(topic, argument)) ?? null });
  } catch (error) {
    answer = JSON.stringify(toSqlError(error).toData());
  }
  const draft = privatePath(directory, "answers", number);
  await writeFile(draft, number + answer, { mode: 0o600, flag: "wx" });
  await handOver(draft);
  await rename(draft, privatePath(directory, "answers", String(backendPid)));
}

export async function forgetAnswers(directory: string, backendPid: number): Promise<void> {
  await rm(privatePath(directory, "answers", String(backendPid)), { force: true });
}
