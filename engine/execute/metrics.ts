import { Counter, Gauge, Histogram, type Registry } from "prom-client";

export type EngineMetrics = Readonly<{
  motionBytes: Counter;
  motionFrames: Counter;
  tasks: Counter<"outcome">;
  taskSeconds: Histogram;
  runningTasks: Gauge;
  openQueries: Gauge;
  storedBytes: Counter;
}>;

export function createEngineMetrics(registry: Registry, scratchBytes: () => Promise<number>): EngineMetrics {
  const named = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name: `damson_${name}`,
    help,
    registers: [registry],
  });
  new Gauge({
    ...named("scratch_bytes", "Bytes of frames and results in this node's scratch space."),
    async collect() {
      this.set(await scratchBytes());
    },
  });
  return {
    motionBytes: new Counter(named("motion_bytes_total", "Bytes of frames that this node sent to other nodes.")),
    motionFrames: new Counter(named("motion_frames_total", "Frames that this node sent to other nodes.")),
    tasks: new Counter({ ...named("slices_total", "Slices that ended on this node."), labelNames: ["outcome"] }),
    taskSeconds: new Histogram({
      ...named("slice_seconds", "Time that a slice took on this node."),
      buckets: [0.002, 0.01, 0.05, 0.25, 1, 5, 30, 300],
    }),
    runningTasks: new Gauge(named("slices_running", "Slices that run on this node now.")),
    openQueries: new Gauge(named("node_queries_open", "Queries that hold state on this node.")),
    storedBytes: new Counter(named("stored_bytes_total", "Bytes of stripes and delete sets that this node wrote.")),
  };
}
