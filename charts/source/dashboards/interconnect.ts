import { BY_PROCESS, dashboard, graph, percentiles, PROCESS, rate, series } from "./builders.ts";

export const interconnect = dashboard("interconnect", "Interconnect", [
  graph("Bytes sent", "Motion traffic from each node.", "Bps", { [PROCESS]: rate("damson_motion_bytes_total", BY_PROCESS) }),
  graph("Frames sent", "Each frame has a fixed cost.", "ops", { [PROCESS]: rate("damson_motion_frames_total", BY_PROCESS) }),
  graph("Running slices", "Slices that run on each node now.", "short", {
    [PROCESS]: `sum by (${BY_PROCESS}) (${series("damson_slices_running")})`,
  }),
  graph("Slice duration", "The time that one slice took on one node.", "s", percentiles("damson_slice_seconds")),
  graph("Scratch space", "Frames and results that are spooled to disk.", "bytes", {
    [PROCESS]: `sum by (${BY_PROCESS}) (${series("damson_scratch_bytes")})`,
  }),
  graph("Links", "1 while the coordinator is connected to the segment.", "short", {
    "segment {{target}}": `min by (target) (${series("damson_segment_up")})`,
  }),
]);
