import { availableParallelism, totalmem } from "node:os";

/** The rest is for Node.js, the host PostgreSQL and the page cache that frames pass through. */
const ENGINE_SHARE_OF_MEMORY = 0.6;

export type Resources = Readonly<{ threads: number; memoryLimit: number }>;

/** What the flags say, or else one of so many equal shares of the machine or the pod. */
export function resources(flags: Partial<Resources>, shares = 1): Resources {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return {
    threads: flags.threads ?? Math.ceil(availableParallelism() / shares),
    memoryLimit: flags.memoryLimit ?? Math.floor((memory * ENGINE_SHARE_OF_MEMORY) / shares),
  };
}
