import { fileURLToPath } from "node:url";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType as AdminProto } from "./generated/admin.ts";
import type { ProtoGrpcType as AnserProto } from "./generated/anser.ts";
import type { ProtoGrpcType as EngineProto } from "./generated/engine.ts";

function load<Proto>(file: string): Proto {
  const definition = loadSync(fileURLToPath(new URL(file, import.meta.url)), { longs: Number, defaults: true });
  return loadPackageDefinition(definition) as Proto;
}

export const { Segment, Interconnect } = load<EngineProto>("engine.proto").damson.v1;
export const { Admin } = load<AdminProto>("admin.proto").damson.v1;
export const { Anser } = load<AnserProto>("anser.proto").damson.v1;
