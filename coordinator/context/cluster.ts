import type { Counter, Histogram } from "prom-client";
import type { FailOpenReason, FilterChannel } from "../../proto/anser.ts";
import type { Answerer } from "../../proto/questions.ts";
import type { DiskUse, NodeId, QueryNode, RunningTask, Workfiles } from "../../proto/task.ts";

/** One query's work on all nodes. A node is contacted when it is first used. */
export interface ClusterQuery {
  on(node: NodeId): QueryNode;
  /** Answers the questions that this query's tasks ask under `topic`. */
  answer(topic: string, answerer: Answerer): void;
  /** Opens an Anser channel for as long as the query lasts, or says why there is none. */
  openChannel(wanted: ChannelRequest): Promise<FilterChannel | FailOpenReason>;
  /** Stops whatever still runs, and frees the query's scratch space everywhere. */
  close(): Promise<void>;
}

/** The coordinator's view of the segments and of its own engine. */
export interface Cluster {
  /** The number of segments that a new table is placed on. */
  readonly segments: number;
  readonly anserMetrics: AnserMetrics;
  /** `id` is unique among open queries. When `signal` aborts, all of the query's calls reject with its reason. */
  open(id: string, signal: AbortSignal): ClusterQuery;
  /** The stripes and delete sets that a segment holds. */
  listFiles(segment: NodeId): Promise<readonly Readonly<{ file: string; bytes: number }>[]>;
  diskUse(segment: NodeId): Promise<DiskUse>;
  /** Those that have come since the last call. A segment that has just started names all. */
  takeNewFiles(segment: NodeId): Promise<readonly string[]>;
  /** Gives the size of those that the segment had. */
  removeFiles(segment: NodeId, files: readonly string[]): Promise<number>;
  /** From now on the segments refuse any earlier copy of the catalog. */
  advanceEpoch(): Promise<void>;
  /** The tasks that run now, on the coordinator and on every segment that answers promptly. */
  runningTasks(): Promise<readonly RunningTask[]>;
  /** The scratch space in use, on the same nodes. */
  workfiles(): Promise<readonly Workfiles[]>;
  describe(): readonly SegmentDescription[];
  describeCoordinators(): CoordinatorDescription;
}

/** `member` is 0 for the coordinator that the cluster began with, and 1 for the other. */
export type CoordinatorDescription = Readonly<{
  member: number;
  standby?: Readonly<{
    member: number;
    host: string | null;
    dataDirectory: string | null;
    isUp: boolean;
    isReady: boolean;
  }>;
}>;

/** `mirror` is the segment that keeps the second copy of this one's files. */
export type SegmentDescription = Readonly<{
  segment: NodeId;
  host: string;
  port: number;
  dataDirectory: string;
  up: boolean;
  mirror?: NodeId;
}>;

export type ChannelRequest = Pick<FilterChannel, "wordBits" | "timeoutMilliseconds"> &
  Readonly<{ parts: number; maxChannels: number }>;

export type AnserMetrics = Readonly<{
  rowsChecked: Counter;
  rowsFiltered: Counter;
  filterBytes: Counter;
  dropped: Counter;
  failOpens: Counter<"reason">;
  switches: Counter<"to">;
  waitSeconds: Histogram;
}>;
