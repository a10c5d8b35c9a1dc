export const DISCARD_MS = 10_000;

/** For a write that has failed, whose own error is the one to report. Says whether it worked. */
export function discardQuietly({
  discard,
}: Readonly<{ discard(signal: AbortSignal): Promise<void> }>): Promise<boolean> {
  return discard(AbortSignal.timeout(DISCARD_MS)).then(
    () => true,
    () => false,
  );
}
