import bytes from "bytes";
import type { Progress } from "../coordinator/operations/backup/copying.ts";

const BAR_WIDTH = 24;

/** One line that a terminal redraws. Anywhere else, each new text is a line of its own. */
export class ProgressLine {
  readonly #output: NodeJS.WriteStream;
  #shown = "";
  #filled = -1;

  constructor(output: NodeJS.WriteStream) {
    this.#output = output;
  }

  get hasShown(): boolean {
    return this.#shown !== "";
  }

  show(fraction: number, text: string): void {
    const output = this.#output;
    this.#filled = cellsOf(fraction);
    const line = `[${"#".repeat(this.#filled).padEnd(BAR_WIDTH, ".")}] ${text}`;
    if (line === this.#shown) return;
    this.#shown = line;
    if (!output.isTTY) return void output.write(`${line}\n`);
    output.cursorTo(0);
    output.write(line.slice(0, output.columns - 1));
    output.clearLine(1);
  }

  /** A log gets a line only when the bar has grown. */
  showBytes({ bytesDone, bytesTotal }: Progress): void {
    if (bytesTotal === 0) return;
    const fraction = bytesDone / bytesTotal;
    if (this.#output.isTTY || cellsOf(fraction) !== this.#filled) {
      this.show(fraction, `${bytes(bytesDone)} of ${bytes(bytesTotal)}`);
    }
  }

  end(): void {
    if (this.hasShown && this.#output.isTTY) this.#output.write("\n");
  }
}

function cellsOf(fraction: number): number {
  return Math.floor(BAR_WIDTH * Math.min(1, fraction));
}
