import { destination, pino, type Logger } from "pino";

/** JSON lines on standard error. `DAMSON_LOG_LEVEL` sets the level. */
export function createLogger(role: string, segment?: number): Logger {
  return pino(
    {
      level: process.env.DAMSON_LOG_LEVEL ?? "info",
      base: { role, segment },
      timestamp: pino.stdTimeFunctions.isoTime,
    },
    destination(2),
  );
}
