"""Writes Iceberg tables into a folder: one for each Parquet file given, and `parts`, which has a thousand partitions."""
import pathlib
import sys

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

folder, *files = sys.argv[1:]
catalog = SqlCatalog("bench", uri="sqlite://", warehouse=f"file://{folder}")
catalog.create_namespace("lake")
for file in files:
    rows = pq.read_table(file)
    catalog.create_table(f"lake.{pathlib.Path(file).stem}", rows.schema, properties={"write.parquet.row-group-limit": 122_880}).append(rows)

rows = pa.table({"id": range(100_000), "part": [id % 1000 for id in range(100_000)]})
table = catalog.create_table("lake.parts", rows.schema)
with table.update_spec() as update:
    update.add_identity("part")
table.append(rows)
