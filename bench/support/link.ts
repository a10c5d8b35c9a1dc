import { spawn } from "node:child_process";
import { once } from "node:events";

const SHAPED = "DAMSON_BENCH_LINK";

/**
 * False once it has run this same command again in a network namespace of its own, where true is given. There all traffic,
 * in both directions, shares one link of that speed. It adds no delay. Needs Linux, root and `tc`.
 */
export async function isBehindLink(mbit: number): Promise<boolean> {
  if (process.env[SHAPED]) return true;
  const shape = `ip link set lo up && tc qdisc add dev lo root tbf rate ${mbit}mbit burst 256kb limit 16mb && exec "$@"`;
  const command = ["--net", "sh", "-c", shape, "sh", process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const [code] = await once(
    spawn("unshare", command, { stdio: "inherit", env: { ...process.env, [SHAPED]: "on" } }),
    "exit",
  );
  process.exitCode = code ?? 1;
  return false;
}
