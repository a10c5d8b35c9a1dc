// A cluster whose processes reach each segment through a relay, so that their connections can be cut.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import type { Network } from "../support/network.ts";
import { startSpreadCluster, type Node, type SpreadCluster } from "../support/spread-cluster.ts";

const SEGMENTS = 3;

type Cable = Readonly<{ address: string; cut(): void; close(): void }>;
export type SeverableCluster = SpreadCluster & Readonly<{ cables: readonly Cable[] }>;

export async function startSeverableCluster(
  options: Readonly<{ mirrors: boolean; standby: boolean }>,
  network: Network,
): Promise<SeverableCluster> {
  const cables: Cable[] = [];
  const addressFor = async (segment: Node, at: number): Promise<string> =>
    (cables[at] = await layCable(network.host, segment)).address;
  const cluster = await startSpreadCluster({ ...options, segments: SEGMENTS, addressFor }, network);
  return { ...cluster, cables, stop: () => cluster.stop().then(() => cables.forEach((cable) => cable.close())) };
}

async function layCable(host: string, { machine, port }: Node): Promise<Cable> {
  const sockets = new Set<Socket>();
  const server = createServer({ noDelay: true }, (caller) => {
    sockets.add(caller);
    void pipeline(caller, connect({ host: machine.host, port, noDelay: true }), caller)
      .catch(() => undefined)
      .then(() => sockets.delete(caller));
  });
  await once(server.listen(0, host), "listening");
  return {
    address: `${host}:${(server.address() as AddressInfo).port}`,
    cut: () => sockets.forEach((socket) => socket.destroy()),
    close: () => void server.close(),
  };
}
