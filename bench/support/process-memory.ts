import { readFileSync } from "node:fs";

/** A process and its children in MB, with the pages that they share counted once. Only Linux tells. */
export function familyMemory(pid: number): number {
  const children = readProcess(pid, `task/${pid}/children`).split(" ").filter(Boolean).map(Number);
  const kilobytes = [pid, ...children].map((each) =>
    Number(/^Pss:\s*(\d+)/m.exec(readProcess(each, "smaps_rollup"))?.[1] ?? 0),
  );
  return kilobytes.reduce((total, each) => total + each) / 1024 || NaN;
}

/** Empty for a process that has just ended. */
function readProcess(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
