import { existsSync, readFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";

export async function milliseconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

export function quantile(values: readonly number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function geometricMean(values: readonly number[]): number {
  return Math.exp(sum(values.map(Math.log)) / values.length);
}

/** The median time of each subject. They take turns, so that a noisy moment hurts all alike. */
export async function sideBySide(subjects: readonly (() => Promise<unknown>)[], runs: number): Promise<number[]> {
  const times = subjects.map((): number[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [at, subject] of subjects.entries()) times[at].push(await milliseconds(subject));
  }
  return times.map(median);
}

/** The most that a process has had resident, in MB. Only Linux tells. */
export function peakMemory(pid: number): number {
  const path = `/proc/${pid}/status`;
  return existsSync(path) ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(path, "utf8"))?.[1]) / 1024 : NaN;
}

export function ratio(value: number, base: number): string {
  return `${(value / base).toFixed(2)}x`;
}

/** Prints one line of a table whose first column is text. */
export function printRow(label: string, ...cells: readonly (string | number)[]): void {
  const shown = cells.map((cell) => (typeof cell === "number" ? cell.toFixed(cell < 100 ? 1 : 0) : cell).padStart(13));
  console.log(label.padEnd(28) + shown.join(""));
}

export function printMachine(): void {
  console.log(
    `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, Node.js ${process.version}`,
  );
}

/** A line of times, and of the first one's ratio to each other. NaN stands for none. */
export function printTimes(label: string, times: readonly number[], note = ""): void {
  const shown = (text: string | number, time: number): string | number => (Number.isNaN(time) ? "-" : text);
  printRow(
    label,
    ...times.map((time) => shown(time, time)),
    ...times.slice(1).map((time) => shown(ratio(times[0], time), time)),
    note,
  );
}
