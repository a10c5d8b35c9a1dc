import type pg from "pg";

/** The messages of the notices that the server sends during `work`. */
export async function withNotices(client: pg.Client, work: () => Promise<unknown>): Promise<string[]> {
  const messages: string[] = [];
  const collect = ({ message = "" }: { message?: string }) => messages.push(message);
  client.on("notice", collect);
  await work().finally(() => client.off("notice", collect));
  return messages;
}
