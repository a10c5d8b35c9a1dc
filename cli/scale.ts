import { setTimeout as sleep } from "node:timers/promises";
import type { Status } from "./admin-client.ts";
import { controlOf } from "./control.ts";

const POLL_INTERVAL_MS = 100;
const BAR_WIDTH = 24;
const COORDINATOR_WAIT_MS = 60_000;

/** The resize goes on if this command is ended. */
export async function scale({ segments, dataDir }: Readonly<{ segments: number; dataDir: string }>): Promise<void> {
  const control = controlOf(dataDir);
  await control({ kind: "scale", segments });
  let [shown, heardAt] = ["", Date.now()];
  for (; ; await sleep(POLL_INTERVAL_MS)) {
    const status = await control({ kind: "status" }).catch((error: Error) => {
      // A coordinator that restarts resumes the resize.
      if (!error.message.includes("the coordinator at") || Date.now() > heardAt + COORDINATOR_WAIT_MS) throw error;
    });
    if (!status) continue;
    heardAt = Date.now();
    if (status.targetSegments !== segments) {
      throw new Error(`another command has since asked for ${status.targetSegments} segments`);
    }
    const line = describe(status);
    if (line !== shown && (status.resizing || shown)) show((shown = line));
    if (!status.resizing) break;
  }
  if (shown && process.stdout.isTTY) console.log();
  console.log(`The cluster has ${segments} ${segments === 1 ? "segment" : "segments"}.`);
}

function describe({ resizing, tablesDone, tablesTotal, movedRows, blockedBy, lastError }: Status): string {
  const filled = resizing ? Math.floor((BAR_WIDTH * tablesDone) / Math.max(1, tablesTotal)) : BAR_WIDTH;
  const bar = "#".repeat(filled).padEnd(BAR_WIDTH, ".");
  const note = blockedBy ? `; waiting for ${blockedBy}` : lastError && `; trying again after: ${lastError}`;
  return `[${bar}] ${tablesDone}/${tablesTotal} tables, ${movedRows} rows moved${note}`;
}

function show(line: string): void {
  const { stdout } = process;
  if (!stdout.isTTY) return console.log(line);
  stdout.cursorTo(0);
  stdout.write(line.slice(0, stdout.columns - 1));
  stdout.clearLine(1);
}
