import { existsSync, readdirSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { SqlError, SQLSTATE } from "../proto/errors.ts";
import type { AttendRequest__Output } from "../proto/generated/damson/v1/AttendRequest.ts";
import { writeDurably } from "../runtime/durable.ts";

const FORMAT = 2;

const StampFile = z.object({
  format: z.number(),
  segment: z.number(),
  cluster: z.string().optional(),
  epoch: z.number().default(0),
});

function refusal(message: string): SqlError {
  return new SqlError(SQLSTATE.objectNotInPrerequisiteState, message);
}

/** Says whose a data directory is. The first coordinator to attend gives it its cluster. */
export class Stamp {
  readonly #directory: string;
  readonly #oneWrite = pLimit(1);
  #content: z.infer<typeof StampFile>;

  private constructor(directory: string, content: z.infer<typeof StampFile>) {
    this.#directory = directory;
    this.#content = content;
  }

  static async open(directory: string, segment: number): Promise<Stamp> {
    const path = join(directory, "segment.json");
    if (!existsSync(path)) {
      const stripes = join(directory, "stripes");
      if (existsSync(stripes) && readdirSync(stripes).length > 0) {
        throw refusal(`"${directory}" holds stripes, but "${path}", which says whose they are, is missing`);
      }
      await mkdir(directory, { recursive: true, mode: 0o700 });
      await writeDurably(path, JSON.stringify({ format: FORMAT, segment }));
    }
    const content = parseStamp(await readFile(path, "utf8"), path);
    if (content.format > FORMAT) {
      throw refusal(`"${directory}" has storage format ${content.format}, and this release reads up to ${FORMAT}`);
    }
    if (content.segment !== segment) {
      throw refusal(`"${directory}" belongs to segment ${content.segment}, not to segment ${segment}`);
    }
    const stamp = new Stamp(directory, content);
    if (content.format < FORMAT) await stamp.#save({ ...content, format: FORMAT });
    return stamp;
  }

  /** Throws unless the coordinator is looking for this very segment. */
  async admit(caller: AttendRequest__Output): Promise<void> {
    const { cluster, segment, epoch, isReturning } = caller;
    if (segment !== this.#content.segment) {
      throw refusal(`the address of segment ${segment} is answered by segment ${this.#content.segment}`);
    }
    if (this.#content.cluster === undefined) await this.#save({ ...this.#content, cluster });
    if (cluster !== this.#content.cluster) {
      throw refusal(
        `"${this.#directory}" of segment ${segment} belongs to cluster ${this.#content.cluster}, not to cluster ${cluster}; if the coordinator's data was lost, restore a backup`,
      );
    }
    if (epoch < this.#content.epoch) {
      if (isReturning)
        throw new SqlError(SQLSTATE.connectionFailure, "another coordinator has taken over: connect again");
      throw refusal(
        `the coordinator's folder is an older copy than segment ${segment} has served: bring the newer one back, or restore a backup`,
      );
    }
    // On a full disk the segment must still be reached, to be swept.
    await this.noteEpoch(epoch).catch(() => undefined);
    // A successor may have come meanwhile.
    if (epoch < this.#content.epoch) return this.admit(caller);
  }

  async noteEpoch(epoch: number): Promise<void> {
    if (epoch <= this.#content.epoch) return;
    this.#content = { ...this.#content, epoch };
    await this.#save(this.#content);
  }

  async #save(content: z.infer<typeof StampFile>): Promise<void> {
    await this.#oneWrite(() => writeDurably(join(this.#directory, "segment.json"), JSON.stringify(content)));
    this.#content = { ...content, epoch: Math.max(content.epoch, this.#content.epoch) };
  }
}

function parseStamp(text: string, path: string): z.infer<typeof StampFile> {
  try {
    return StampFile.parse(JSON.parse(text));
  } catch {
    throw new SqlError(SQLSTATE.dataCorrupted, `file "${path}" is damaged`);
  }
}
