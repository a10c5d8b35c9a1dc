#!/usr/bin/env node
// Each running DuckDB statement holds a libuv thread, and an ES module starts too late to size that pool.
process.env.UV_THREADPOOL_SIZE ??= "128";
void import("./main.js");
