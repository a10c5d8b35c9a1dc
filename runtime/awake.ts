// Time limits on other processes. An ordinary timer fires right after this process's own pause, before it has read what
// its peers sent meanwhile. These count only the time in which it could have heard them.

const TICK_MS = 250;

export type AwakeTimer = Readonly<{ restart(): void; stop(): void }>;

/** Calls `expire` once. A pause of any length counts as one tick. */
export function afterAwake(milliseconds: number, expire: () => void): AwakeTimer {
  const tick = Math.min(TICK_MS, milliseconds);
  let left = milliseconds;
  const timer = setInterval(() => {
    if ((left -= tick) > 0) return;
    clearInterval(timer);
    expire();
  }, tick);
  return { restart: () => void (left = milliseconds), stop: () => clearInterval(timer) };
}

/** Like `within`, by that clock. */
export async function withinAwake<T>(milliseconds: number, work: Promise<T>): Promise<T | undefined> {
  let timer: AwakeTimer | undefined;
  try {
    const expiry = new Promise<undefined>((resolve) => (timer = afterAwake(milliseconds, () => resolve(undefined))));
    return await Promise.race([work, expiry]);
  } finally {
    timer?.stop();
  }
}
