// Regenerates proto/generated/ from the .proto files. The options match the loader's in proto/services.ts.
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("../proto", import.meta.url)));
rmSync("generated", { recursive: true, force: true });
const options = ["--longs=Number", "--defaults", "--grpcLib=@grpc/grpc-js", "--importFileExtension=.ts"];
const files = readdirSync(".").filter((file) => file.endsWith(".proto"));
execFileSync("../node_modules/.bin/proto-loader-gen-types", [...options, "--outDir=generated", ...files], {
  stdio: "inherit",
});
