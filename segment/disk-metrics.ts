import { Gauge, type Registry } from "prom-client";
import type { Store } from "../engine/execute/store.ts";
import type { DiskUse } from "../proto/task.ts";

export function watchDisk(store: Store, metrics: Registry): void {
  const gauge = (name: string, help: string, field: keyof DiskUse): Gauge =>
    new Gauge({
      name,
      help,
      registers: [metrics],
      async collect() {
        this.set((await store.diskUse())[field]);
      },
    });
  gauge("damson_data_bytes", "Bytes of stripes and delete sets that the segment holds.", "stored");
  gauge("damson_disk_free_bytes", "Free bytes on the segment's volume.", "free");
  gauge("damson_disk_size_bytes", "The size of the segment's volume.", "size");
}
