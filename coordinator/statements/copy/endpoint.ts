// Where COPY's bytes come from and go to: the client, a file of the coordinator, or a program.
import type { CopyStmt } from "libpg-query";
import { readLocalFile, writeLocalFile } from "../../../engine/foreign/io/local-file.ts";
import { readProgram, writeProgram } from "../../../engine/foreign/io/program.ts";
import { unsupported } from "../../../proto/errors.ts";
import { requireServerRole } from "../../data/foreign/access.ts";
import type { CopyChannel, WithStatement } from "../../context/session.ts";
import type { WithHost } from "../../context/host/host.ts";
import type { Format } from "../../base/wire/rows.ts";
import { endOf, HEADER_BYTES } from "../../../postgres/wire/frames.ts";

const CLIENT_HINT = "Anyone can COPY to stdout or from stdin. psql's \\copy command also works for anyone.";
const FILE_HINT = "COPY reaches the server's files. For a file on the client, use psql's \\copy.";

export async function checkEndpoint(session: WithHost, { filename, is_from, is_program }: CopyStmt): Promise<void> {
  if (filename === undefined) return;
  if (is_program) {
    await requireServerRole(session, "pg_execute_server_program", "COPY to or from an external program", CLIENT_HINT);
  } else if (is_from) {
    await requireServerRole(session, "pg_read_server_files", "COPY from a file", CLIENT_HINT);
  } else {
    await requireServerRole(session, "pg_write_server_files", "COPY to a file", CLIENT_HINT);
  }
}

export async function* receive(
  session: WithStatement,
  { filename, is_program }: CopyStmt,
  format: Format,
  columns: number,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const { copying } = session.current;
  const read = (name: string): AsyncIterable<Buffer> =>
    is_program ? readProgram(name, signal) : readLocalFile(name, signal, FILE_HINT);
  for await (const bytes of filename === undefined ? clientOf(session).receive(format, columns) : read(filename)) {
    if (copying) copying.bytes += bytes.length;
    yield bytes;
  }
}

/** Takes CopyData messages. */
export function send(
  session: WithStatement,
  { filename, is_program }: CopyStmt,
  format: Format,
  columns: number,
  batches: AsyncIterable<Buffer>,
): Promise<void> {
  const messages = counted(session, batches);
  if (filename === undefined) return clientOf(session).send(format, columns, messages);
  async function* content(): AsyncGenerator<Buffer> {
    for await (const batch of messages) yield Buffer.concat(bodiesOf(batch));
  }
  return is_program
    ? writeProgram(filename, content(), session.current.signal)
    : writeLocalFile(filename, content(), FILE_HINT);
}

async function* counted(
  { current: { copying } }: WithStatement,
  batches: AsyncIterable<Buffer>,
): AsyncGenerator<Buffer> {
  for await (const batch of batches) {
    let rows = 0;
    for (let start = 0; start < batch.length; start = endOf(batch, start)) rows++;
    if (copying)
      Object.assign(copying, { rows: copying.rows + rows, bytes: copying.bytes + batch.length - rows * HEADER_BYTES });
    yield batch;
  }
}

export function bodiesOf(messages: Buffer): Buffer[] {
  const bodies: Buffer[] = [];
  for (let start = 0; start < messages.length; start = endOf(messages, start)) {
    bodies.push(messages.subarray(start + HEADER_BYTES, endOf(messages, start)));
  }
  return bodies;
}

function clientOf({ copy }: WithStatement): CopyChannel {
  if (!copy) throw unsupported("COPY to or from the client inside a function");
  return copy;
}
