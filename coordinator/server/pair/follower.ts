import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, rename, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { findPostgres } from "../../../postgres/binaries.ts";
import { copyHost, followingSettings, isCopy, keepingWal } from "../../../postgres/copy.ts";
import { Postmaster } from "../../../postgres/postmaster.ts";
import { openHostLink, type HostLink } from "../../../postgres/replication.ts";
import type { CarriedBytes__Output } from "../../../proto/generated/damson/v1/CarriedBytes.ts";
import type { CarriedList__Output } from "../../../proto/generated/damson/v1/CarriedList.ts";
import type { SuccessionClient } from "../../../proto/generated/damson/v1/Succession.ts";
import { Succession } from "../../../proto/services.ts";
import { sharedController } from "../../../runtime/abort.ts";
import { syncPath, writeDurably } from "../../../runtime/durable.ts";
import { dial, request, type Credentials } from "../../../runtime/grpc.ts";
import { STANDBY_PREFIX } from "../../context/host/standby-gate.ts";
import { HOST_FOLDER, markServed } from "../../operations/backup/restore.ts";
import { CarriedCopies } from "./carried-files.ts";

/** Holds the term in which the folder's copy of the host was made, and the copy's name. */
const COPY_FILE = "standby-copy";
const POLL_MS = 250;
const CALL_MS = 3_000;
/** A copy that the leader does not see for so many polls in a row cannot follow it, and is made anew. */
const MOST_UNSEEN_POLLS = 40;

/** It answers no query, so nothing holds up its replay, and its limits need not match the leader's. */
const STANDBY_SETTINGS = { hot_standby: "off", wal_retrieve_retry_interval: "100ms" };

export type FollowerOptions = Credentials &
  Readonly<{
    dataDirectory: string;
    term: number;
    /** Where the leader's Succession service is now, or "". */
    leader(): string;
    /** The copy that the leader's commits wait for. It is never given up while it runs. */
    awaited(): string;
    log: Logger;
  }>;

/** The name of the folder's copy, if that follows the leader of this term. */
export async function storedCopy(dataDirectory: string, term: number): Promise<string> {
  const path = join(dataDirectory, COPY_FILE);
  if (!existsSync(path) || !isCopy(join(dataDirectory, HOST_FOLDER))) return "";
  const [storedTerm, copy] = (await readFile(path, "utf8")).split(" ");
  return Number(storedTerm) === term ? copy : "";
}

/**
 * Makes the folder's copy of the host, if it is one, a host of its own, with all the WAL that it has received. Gives
 * true for a folder that was a standby's, until `forgetCopy`.
 */
export async function promoteCopy(dataDirectory: string, log: Logger): Promise<boolean> {
  const directory = join(dataDirectory, HOST_FOLDER);
  if (isCopy(directory)) {
    const settings = { ...STANDBY_SETTINGS, primary_conninfo: "" };
    const postmaster = new Postmaster(await findPostgres(log), directory, log, { settings });
    await postmaster.start();
    await postmaster.promote().finally(() => postmaster.stop());
  }
  return existsSync(join(dataDirectory, COPY_FILE));
}

export async function forgetCopy(dataDirectory: string): Promise<void> {
  await rm(join(dataDirectory, COPY_FILE), { force: true });
  await syncPath(dataDirectory);
}

/** Keeps a durable copy of the leader's host, and of its files, for one term. */
export class Follower {
  /** The copy's name, or "" while there is none. */
  copy: string;
  failure = "";
  readonly #options: FollowerOptions;
  readonly #host: string;
  readonly #stopping = sharedController();
  readonly #running: Promise<void>;
  #carried: CarriedCopies;
  #isPromoted = false;

  constructor(options: FollowerOptions, copy: string) {
    this.#options = options;
    this.copy = copy;
    this.#host = join(options.dataDirectory, HOST_FOLDER);
    this.#carried = new CarriedCopies(options.dataDirectory);
    this.#running = this.#run();
  }

  /** Once this resolves, the old leader gets no more word from the copy. */
  async stop(isPromoted = false): Promise<void> {
    this.#isPromoted = isPromoted;
    this.#stopping.abort();
    await this.#running;
  }

  /** What a leader that has retired wrote last. */
  async fetchLastFiles(): Promise<void> {
    const client = dial(Succession, this.#options.leader(), this.#options);
    await this.#fetchFiles(client, AbortSignal.timeout(CALL_MS)).finally(() => client.close());
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    const { log } = this.#options;
    do {
      try {
        await this.#follow(this.#options.leader(), signal);
      } catch (error) {
        const { message } = error as Error;
        if (message !== this.failure && !signal.aborted) log.info({ reason: message }, "cannot follow the leader yet");
        this.failure = message;
      }
    } while (await sleep(POLL_MS, true, { signal }).catch(() => false));
  }

  /** Returns when the leader has moved, or the copy is of no more use. */
  async #follow(address: string, signal: AbortSignal): Promise<void> {
    if (!address) throw new Error("the leader's address is not known");
    const { log } = this.#options;
    const name = this.copy || STANDBY_PREFIX + randomBytes(8).toString("hex");
    const binaries = await findPostgres(log);
    const client = dial(Succession, address, this.#options);
    const link = await openHostLink(address, this.#options, name);
    const settings = { ...followingSettings(link), ...STANDBY_SETTINGS };
    const postmaster = new Postmaster(binaries, this.#host, log, { settings });
    const start = (): Promise<void> =>
      postmaster.start().catch((error) => {
        this.copy = "";
        throw error;
      });
    try {
      if (this.copy) await start();
      else {
        // What is here may be the last good catalog, so only a leader that the segments accept may replace it.
        await this.#list(client, signal);
        await keepingWal(link, async () => {
          await this.#copyAnew(name, { binaries, link, signal }, postmaster);
          await start();
          await this.#watch(client, address, signal, ({ isCaughtUp }) => isCaughtUp);
        });
      }
      await this.#watch(client, address, signal, () => false);
    } finally {
      client.close();
      await link.close();
      // Promoting it as it runs saves a restart. If that fails, `promoteCopy` does it, or says why not.
      if (this.#isPromoted && this.copy) await postmaster.promote().catch(() => undefined);
      await postmaster.stop();
    }
  }

  async #copyAnew(
    name: string,
    options: Readonly<{ binaries: string; link: HostLink; signal: AbortSignal }>,
    postmaster: Postmaster,
  ): Promise<void> {
    const { dataDirectory, term, log } = this.#options;
    const draft = `${this.#host}.copy`;
    log.info({ copy: name }, "copying the leader's host");
    await copyHost(draft, { ...options, isDurable: true });
    await forgetCopy(dataDirectory);
    if (existsSync(this.#host)) await postmaster.endOrphan();
    await rm(this.#host, { recursive: true, force: true, maxRetries: 5 });
    await rename(draft, this.#host);
    await markServed(dataDirectory);
    await writeDurably(join(dataDirectory, COPY_FILE), `${term} ${name}`);
    this.#carried = new CarriedCopies(dataDirectory);
    this.copy = name;
  }

  async #watch(
    client: SuccessionClient,
    address: string,
    signal: AbortSignal,
    isEnough: (list: CarriedList__Output) => boolean,
  ): Promise<void> {
    const { leader, awaited } = this.#options;
    for (let unseen = 0; this.copy && [address, ""].includes(leader()); await sleep(POLL_MS, undefined, { signal })) {
      const list = await this.#fetchFiles(client, signal).catch((error: Error) => void (this.failure = error.message));
      if (!list) continue;
      this.failure = "";
      if (list.follower === this.copy && isEnough(list)) return;
      unseen = list.follower === this.copy || awaited() === this.copy ? 0 : unseen + 1;
      if (unseen > MOST_UNSEEN_POLLS) this.copy = "";
    }
  }

  async #fetchFiles(client: SuccessionClient, signal: AbortSignal): Promise<CarriedList__Output> {
    const list = await this.#list(client, signal);
    const read = (path: string, offset: number): Promise<CarriedBytes__Output> =>
      request((done) => client.readCarried({ path, offset }, { deadline: Date.now() + CALL_MS }, done), signal);
    await this.#carried.update(list.files, async (path, offset) => (await read(path, offset)).content);
    return list;
  }

  #list(client: SuccessionClient, signal: AbortSignal): Promise<CarriedList__Output> {
    const place = { hostname: hostname(), dataDirectory: this.#options.dataDirectory };
    return request((done) => client.listCarried(place, { deadline: Date.now() + CALL_MS }, done), signal);
  }
}
