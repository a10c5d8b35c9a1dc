import { askCoordinator, remoteCredentials, type Health } from "./admin-client.ts";
import { controlOf } from "./control.ts";

type StatusFlags = Readonly<{ dataDir: string; coordinator?: string; tlsDir?: string }>;

const ANSWER_MS = 60_000;

/** Exits with 1 if anything needs attention. */
export async function status({ dataDir, coordinator, tlsDir }: StatusFlags): Promise<void> {
  const { lines } = await (coordinator ? askLeader(coordinator, tlsDir) : controlOf(dataDir)({ kind: "health" }));
  const troubled = lines.filter(({ needsAttention }) => needsAttention).map(({ topic }) => topic);
  console.log(troubled.length > 0 ? `Damson needs attention: ${troubled.join(", ")}.` : "Damson is healthy.");
  for (const { topic, text, needsAttention } of lines)
    console.log(`${needsAttention ? "!" : " "} ${topic.padEnd(12)}${text}`);
  if (troubled.length > 0) process.exitCode = 1;
}

/** Of a pair, only the leader answers. */
async function askLeader(addresses: string, tlsDir: string | undefined): Promise<Health> {
  const credentials = await remoteCredentials(tlsDir);
  const done = new AbortController();
  const ask = (address: string): Promise<Health> =>
    askCoordinator<Health>(
      address,
      credentials,
      (client, reply) => client.health({}, { deadline: Date.now() + ANSWER_MS }, reply),
      done.signal,
    );
  return Promise.any(addresses.split(",").map(ask))
    .catch(({ errors }) => Promise.reject(errors[0]))
    .finally(() => done.abort());
}
