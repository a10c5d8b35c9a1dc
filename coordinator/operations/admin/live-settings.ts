import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { reconfigureHost } from "../../context/host/reconfigure.ts";
import type { HostServer } from "../../context/host/server.ts";
import { readServerSettings } from "../../context/settings/server.ts";

type Settings = Readonly<Record<string, string>>;

/** The defaults that the operator may replace while the coordinator runs. */
export class LiveSettings {
  /** Why the latest ones were refused, or "". */
  refusal = "";
  readonly #host: HostServer;
  readonly #fixed: Settings;
  readonly #oneChange = pLimit(1);
  #inForce: Settings = {};

  constructor(host: HostServer, fixed: Settings) {
    this.#host = host;
    this.#fixed = fixed;
  }

  /** A value that was refused earlier must keep neither the coordinator from starting nor the others from holding. */
  async start(wanted: Settings): Promise<void> {
    await this.replace(wanted);
    const { refusal } = this;
    if (!refusal) return;
    for (const [name, value] of Object.entries(wanted)) await this.replace({ ...this.#inForce, [name]: value });
    this.refusal = refusal;
  }

  replace(wanted: Settings): Promise<void> {
    const onHost = (live: Settings): Settings => readServerSettings({ ...this.#fixed, ...live }).host;
    return this.#oneChange(async () => {
      try {
        if (!isDeepStrictEqual({ ...wanted }, this.#inForce)) {
          await reconfigureHost(this.#host, onHost(this.#inForce), onHost(wanted));
        }
        [this.#inForce, this.refusal] = [{ ...wanted }, ""];
      } catch (error) {
        this.refusal = (error as Error).message;
      }
    });
  }
}
