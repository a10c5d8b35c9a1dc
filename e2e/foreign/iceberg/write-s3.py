"""Writes a table into the tests' own S3 store, and prints its metadata."""
import os

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog

VARIABLES = {"endpoint": "ENDPOINT_URL", "region": "REGION", "access-key-id": "ACCESS_KEY_ID", "secret-access-key": "SECRET_ACCESS_KEY"}
# Without all of these, the library would look for Amazon's S3 and for credentials.
settings = {f"s3.{name}": os.environ[f"AWS_{variable}"] for name, variable in VARIABLES.items()}
catalog = SqlCatalog("tests", uri="sqlite://", warehouse="s3://warehouse", **settings)
catalog.create_namespace("lake")
rows = pa.table({"id": [1]})
table = catalog.create_table("lake.native", rows.schema)
table.append(rows)
print(table.metadata.model_dump_json())
