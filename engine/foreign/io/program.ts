import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { tmpdir } from "node:os";
import { pipeline } from "node:stream/promises";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { onAbort } from "../../../runtime/abort.ts";

const KEPT_ERROR_CHARACTERS = 2000;

export type Environment = Readonly<Record<string, string>>;
type Program = Readonly<{
  child: ChildProcessWithoutNullStreams;
  failure: Promise<SqlError | undefined>;
  stop(): void;
}>;

/** What a shell command prints. It fails if the command does, and a reader that stops early ends the command. */
export async function* readProgram(command: string, signal: AbortSignal, env?: Environment): AsyncGenerator<Buffer> {
  const { child, failure, stop } = start(command, signal, env);
  try {
    child.stdin.end();
    yield* child.stdout;
    await throwIfFailed(failure, signal);
  } finally {
    stop();
  }
}

export async function writeProgram(
  command: string,
  content: AsyncIterable<Buffer>,
  signal: AbortSignal,
  env?: Environment,
): Promise<void> {
  const { child, failure, stop } = start(command, signal, env);
  try {
    child.stdout.resume();
    await pipeline(content, child.stdin).catch(async (error: NodeJS.ErrnoException) => {
      if (error instanceof SqlError) throw error;
      await throwIfFailed(failure, signal);
      throw new SqlError(SQLSTATE.externalRoutineException, "the program ended before it had read all rows");
    });
    await throwIfFailed(failure, signal);
  } finally {
    stop();
  }
}

async function throwIfFailed(failure: Program["failure"], signal: AbortSignal): Promise<void> {
  const error = await failure;
  signal.throwIfAborted();
  if (error) throw error;
}

function start(command: string, signal: AbortSignal, env: Environment = {}): Program {
  signal.throwIfAborted();
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("DAMSON_"));
  // In a process group of its own, so that a pipeline's other commands end with it.
  const child = spawn(command, {
    shell: true,
    detached: true,
    cwd: tmpdir(),
    env: { ...Object.fromEntries(inherited), ...env },
  });
  let errors = "";
  let hasEnded = false;
  child.stderr.on("data", (text: Buffer) => (errors = (errors + text).slice(-KEPT_ERROR_CHARACTERS)));
  child.stdin.on("error", () => undefined);
  const failed = (cause: string): SqlError =>
    new SqlError(SQLSTATE.externalRoutineException, `program failed: ${cause}`, {
      detail: errors.replaceAll("\0", "").trim() || undefined,
    });
  const failure = once(child, "close").then(
    ([status, killedBy]) => {
      hasEnded = true;
      return status === 0 ? undefined : failed(killedBy ? `ended by ${killedBy}` : `exit code ${status}`);
    },
    (error: Error) => failed(error.message),
  );
  const kill = (): void => {
    try {
      if (!hasEnded && child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group has gone by itself.
    }
  };
  const stopListening = onAbort(signal, kill);
  return { child, failure, stop: () => (stopListening(), kill()) };
}
