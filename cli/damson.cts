#!/usr/bin/env node
// Each running DuckDB statement holds a libuv thread, and an ES module starts too late to size that pool.
process.env.UV_THREADPOOL_SIZE ??= "128";
// The AWS SDK would print its plans for Node.js 20 among the lines of the log.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
void import("./main.js");
