import { setTimeout as sleep } from "node:timers/promises";
import { COORDINATOR_LOST, TAKEOVER_WAIT_MS, type Status } from "./admin-client.ts";
import { controlOf } from "./control.ts";
import { ProgressLine } from "./progress.ts";

const POLL_INTERVAL_MS = 100;

/** The resize goes on if this command is ended. */
export async function scale({ segments, dataDir }: Readonly<{ segments: number; dataDir: string }>): Promise<void> {
  const control = controlOf(dataDir);
  await control({ kind: "scale", segments });
  const progress = new ProgressLine(process.stdout);
  let heardAt = Date.now();
  for (; ; await sleep(POLL_INTERVAL_MS)) {
    const status = await control({ kind: "status" }).catch((error: Error) => {
      // A coordinator that restarts resumes the resize.
      if (!error.message.startsWith(COORDINATOR_LOST) || Date.now() > heardAt + TAKEOVER_WAIT_MS) throw error;
    });
    if (!status) continue;
    heardAt = Date.now();
    if (status.targetSegments !== segments) {
      throw new Error(`another command has since asked for ${status.targetSegments} segments`);
    }
    const fraction = status.resizing ? status.tablesDone / Math.max(1, status.tablesTotal) : 1;
    if (status.resizing || progress.hasShown) progress.show(fraction, describe(status));
    if (!status.resizing) break;
  }
  progress.end();
  console.log(`The cluster has ${segments} ${segments === 1 ? "segment" : "segments"}.`);
}

function describe({ tablesDone, tablesTotal, movedRows, blockedBy, lastError }: Status): string {
  const note = blockedBy ? `; waiting for ${blockedBy}` : lastError && `; trying again after: ${lastError}`;
  return `${tablesDone}/${tablesTotal} tables, ${movedRows} rows moved${note}`;
}
