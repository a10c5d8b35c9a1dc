import { hash } from "node:crypto";
import { fileURLToPath } from "node:url";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { fromJSON } from "@grpc/proto-loader";
import protobuf from "protobufjs";
import type { ProtoGrpcType as AdminProto } from "./generated/admin.ts";
import type { ProtoGrpcType as AnserProto } from "./generated/anser.ts";
import type { ProtoGrpcType as EngineProto } from "./generated/engine.ts";
import type { ProtoGrpcType as SuccessionProto } from "./generated/succession.ts";

/** Raise it when a message changes its meaning but not its fields. */
const REVISION = 2;

function read(...files: string[]): protobuf.Root {
  return protobuf.loadSync(files.map((file) => fileURLToPath(new URL(file, import.meta.url))));
}

function servicesOf<Proto>(root: protobuf.Root): Proto {
  return loadPackageDefinition(fromJSON(root.toJSON(), { longs: Number, defaults: true })) as Proto;
}

/** What the processes of a cluster say to each other. */
export const MESSAGES = read("engine.proto", "anser.proto");

/** Processes work together only if this is the same. Admin and Succession are no part of it: they span versions. */
export const PROTOCOL = `${REVISION}.${hash("sha256", JSON.stringify(MESSAGES.toJSON())).slice(0, 8)}`;

export const { Segment, Interconnect, Anser } = servicesOf<EngineProto & AnserProto>(MESSAGES).damson.v1;
export const { Admin, Succession } = servicesOf<AdminProto & SuccessionProto>(read("admin.proto", "succession.proto"))
  .damson.v1;
