"""Writes the Iceberg tables of iceberg.test.ts into a folder, and prints the rows that pyiceberg reads from each."""
import datetime as dt
import json
import sys
import time
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import transforms
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent, ManifestEntry
from pyiceberg.manifest import ManifestEntryStatus, ManifestWriterV2
from pyiceberg.table.snapshots import Operation
from pyiceberg.table.update.snapshot import _FastAppendFiles
from pyiceberg.typedef import Record
from pyiceberg.types import DecimalType, DoubleType, LongType, StringType

folder = sys.argv[1]
catalog = SqlCatalog("tests", uri="sqlite://", warehouse=f"file://{folder}")
catalog.create_namespace("lake")
facts = {}
UTC = dt.timezone.utc


def arrow(table, rows):
    return pa.Table.from_pylist(rows, schema=table.schema().as_arrow())


def new_file(table, rows, spec, partition, **more):
    path = f"{folder}/lake/{table.name()[1]}/data/{uuid.uuid4()}.parquet"
    with table.io.new_output(path).create() as stream:
        pq.write_table(rows, stream)
    file = DataFile.from_args(file_path=f"file://{path}", file_format=FileFormat.PARQUET, partition=Record(*partition),
        file_size_in_bytes=len(table.io.new_input(path)), record_count=len(rows), **more)
    file.spec_id = spec
    return file


def append_partitioned(table, rows):
    """pyiceberg's own append needs a Rust library for most transforms, but its Python has them all."""
    spec, schema, groups = table.spec(), table.schema(), {}
    for row in rows:
        sources = [schema.find_field(field.source_id) for field in spec.fields]
        key = tuple(f.transform.transform(s.field_type)(stored(row[s.name])) for f, s in zip(spec.fields, sources))
        groups.setdefault(key, []).append(row)
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        for key, group in groups.items():
            append.append_data_file(new_file(table, arrow(table, group), spec.spec_id, key, content=DataFileContent.DATA))


def stored(value):
    if isinstance(value, dt.datetime):
        return (value - dt.datetime(1970, 1, 1, tzinfo=UTC)) // dt.timedelta(microseconds=1)
    return (value - dt.date(1970, 1, 1)).days if isinstance(value, dt.date) else value


class DeleteManifestWriter(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES

    @property
    def _meta(self):
        return {**super()._meta, "content": "deletes"}


def commit_deletes(table, deletes, data=()):
    """pyiceberg rewrites files to delete rows. This commits delete files, as Spark and Flink do."""

    class Commit(_FastAppendFiles):
        def _existing_manifests(self):
            manifests = super()._existing_manifests()
            for file in deletes:
                spec, output = table.specs()[file.spec_id], self.new_manifest_output()
                with DeleteManifestWriter(spec, table.schema(), output, self._snapshot_id, "deflate") as writer:
                    writer.add(ManifestEntry.from_args(status=ManifestEntryStatus.ADDED, snapshot_id=self._snapshot_id, data_file=file))
                manifests.append(writer.to_manifest_file())
            return manifests

    with table.transaction() as transaction, Commit(Operation.APPEND, transaction, table.io) as commit:
        for file in data:
            commit.append_data_file(file)


def note(name, table):
    facts[name] = {"metadata": table.metadata_location, "rows": table.scan().to_arrow().sort_by("id").to_pylist()}


# Every type, in format version 1.
kinds = pa.schema([("id", pa.int32()), ("big", pa.int64()), ("ok", pa.bool_()), ("ratio", pa.float64()),
    ("price", pa.decimal128(20, 2)), ("Name", pa.string()), ("raw", pa.binary()), ("day", pa.date32()),
    ("clock", pa.time64("us")), ("local", pa.timestamp("us")), ("at", pa.timestamp("us", "UTC")),
    ("tags", pa.list_(pa.string())), ("sizes", pa.map_(pa.string(), pa.int32()))])
table = catalog.create_table("lake.kinds", kinds, properties={"format-version": "1"})
noon = dt.datetime(2024, 2, 29, 12, 0, 0, 500)
table.append(arrow(table, [dict(id=1, big=2**62 + 1, ok=True, ratio=float("nan"), price=Decimal("123456789012345678.90"),
    Name="é", raw=b"\0\xff", day=noon.date(), clock=noon.time(), local=noon, at=noon.replace(tzinfo=UTC), tags=["a", None],
    sizes=[("s", 1)]), dict(id=2)]))
facts["kinds"] = {"metadata": table.metadata_location}
facts["empty"] = {"metadata": catalog.create_table("lake.empty", kinds).metadata_location}

# Columns are renamed, swapped, dropped, added again and widened, and rows overwritten.
place = pa.struct([("city", pa.string()), ("zip", pa.string())])
table = catalog.create_table("lake.evolved", pa.schema([("id", pa.int32()), ("a", pa.string()), ("b", pa.string()),
    ("note", pa.string()), ("ratio", pa.float32()), ("fee", pa.decimal128(5, 2)), ("place", place)]))
table.append(arrow(table, [dict(id=n, a=f"a{n}", b=f"b{n}", note="old", ratio=0.1, fee=Decimal("1.50"),
    place=dict(city="Oslo", zip="0150")) for n in (1, 2, 3)]))
facts["first"] = table.current_snapshot().timestamp_ms
time.sleep(0.01)
table.delete("id = 2")
for change in [lambda u: u.rename_column("a", "c").delete_column("note").rename_column("place.city", "town"),
               lambda u: u.rename_column("b", "a").delete_column("place.zip"),
               lambda u: u.add_column("note", StringType()).add_column(("place", "zip"), StringType()),
               lambda u: u.update_column("id", LongType()).update_column("ratio", DoubleType()).update_column("fee", DecimalType(12, 2))]:
    with table.update_schema() as update:
        change(update)
table.append(arrow(table, [dict(id=2**40, a="new a", c="new c", note="new", ratio=0.5, fee=Decimal("12345.67"),
    place=dict(town="Rome", zip="00118"))]))
note("evolved", table)

# The partitioning changes at each write. These files have no bounds, so only their partitions can rule them out.
table = catalog.create_table("lake.parted", pa.schema([("id", pa.int64()), ("name", pa.string()), ("fee", pa.decimal128(9, 2)),
    ("day", pa.date32()), ("at", pa.timestamp("us", "UTC"))]))
T = transforms
specs = [("id", T.BucketTransform(4)), ("name", T.BucketTransform(4)), ("fee", T.BucketTransform(4)), ("day", T.BucketTransform(4)),
    ("id", T.TruncateTransform(10)), ("name", T.TruncateTransform(2)), ("fee", T.TruncateTransform(500)), ("day", T.YearTransform()),
    ("day", T.MonthTransform()), ("at", T.DayTransform()), ("at", T.HourTransform()), ("name", T.IdentityTransform())]
rows = [dict(id=n * 7 - 20, name=["😀é1", "😀é2", "b", "", "zz"][n % 5], fee=Decimal(n * 330 - 999) / 100,
    day=dt.date(1969, 11, 1) + dt.timedelta(n * 17), at=dt.datetime(1969, 12, 31, tzinfo=UTC) + dt.timedelta(hours=n * 9.5)) for n in range(7)]
rows.append(dict.fromkeys(rows[0]))
for number, (column, transform) in enumerate(specs):
    with table.update_spec() as update:
        if number > 0:
            update.remove_field(f"part{number - 1}")
        update.add_field(column, transform, f"part{number}")
    append_partitioned(table, rows)
note("parted", table)

# Delete files, in a table that starts with no partitions.
table = catalog.create_table("lake.deleted", pa.schema([("id", pa.int32()), ("shop", pa.string())]))
with table.update_spec() as update:
    update.add_identity("shop")
table.append(arrow(table, [dict(id=n, shop=shop) for shop in "xy" for n in (1, 2, 3, 4, 5, None)]))
[of_x] = [task.file for task in table.scan("shop = 'x'").plan_files()]
field = lambda name, kind, number: pa.field(name, kind, False, {"PARQUET:field_id": str(number)})
positions = pa.table([[of_x.file_path, of_x.file_path, "file:///other"], [0, 2, 1]],
    schema=pa.schema([field("file_path", pa.string(), 2147483546), field("pos", pa.int64(), 2147483545)]))
commit_deletes(table, [new_file(table, positions, 1, ["x"], content=DataFileContent.POSITION_DELETES)])
note("positions", table)
ids = lambda *values: arrow(table, [dict(id=value) for value in values]).select(["id"])
equal = dict(content=DataFileContent.EQUALITY_DELETES, equality_ids=[1])
replacement = new_file(table, arrow(table, [dict(id=4, shop="y")]), 1, ["y"], content=DataFileContent.DATA)
commit_deletes(table, [new_file(table, ids(4, None), 1, ["y"], **equal), new_file(table, ids(5), 0, [], **equal)], [replacement])
table.append(arrow(table, [dict(id=5, shop="x")]))
facts["deleted"] = {"metadata": table.metadata_location}

# A Hive table's file has no field ids, and leaves out its partition's column.
table = catalog.create_table("lake.adopted", pa.schema([("id", pa.int64()), ("day", pa.date32())]))
with table.update_spec() as update:
    update.add_identity("day")
with table.transaction() as transaction:
    transaction.set_properties({"schema.name-mapping.default": table.schema().name_mapping.model_dump_json()})
    with transaction.update_snapshot().fast_append() as append:
        append.append_data_file(new_file(table, pa.table({"id": [7]}), 1, [19782], content=DataFileContent.DATA))
with table.update_schema() as update:
    update.rename_column("id", "key")

# For scans that must not open other partitions' files.
table = catalog.create_table("lake.shops", pa.schema([("id", pa.int64()), ("shop", pa.int32())]))
with table.update_spec() as update:
    update.add_identity("shop")
table.append(arrow(table, [dict(id=n, shop=n // 5000) for n in range(50_000)]))
table = catalog.create_table("lake.buckets", pa.schema([("id", pa.int64())]))
with table.update_spec() as update:
    update.add_field("id", T.BucketTransform(8), "bucket")
append_partitioned(table, [dict(id=n) for n in range(40)])

print(json.dumps(facts, default=str))
