# Writes this folder's files, in types that DuckDB cannot write. Needs pyarrow: python make.py
import os
from datetime import datetime, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

os.chdir(os.path.dirname(os.path.abspath(__file__)))
NAN, INFINITY = float("nan"), float("inf")
NOON = datetime(2021, 3, 4, 12, tzinfo=timezone.utc)
WIDE = pa.decimal256(76, 38)


def write(name, columns, **options):
    rows = len(next(iter(columns.values())))
    pq.write_table(pa.table({"id": range(rows), **columns}), f"{name}.parquet", **options)


write("floats", {"double": [2.0, NAN, None], "single": pa.array([2.0, NAN, None], pa.float32())})
decimals = ["0.3", "-0.3", "0", "100", "-1e-38", "9" * 38 + "." + "9" * 38, "-98765432109876543210.01", None]
decimals = [text and Decimal(text) for text in decimals]
write("decimals", {"wide": pa.array(decimals, WIDE), "list": pa.array([[d] for d in decimals], pa.list_(WIDE))})
durations = {unit: pa.array([90 * 1000**at, -(1000**at)], pa.duration(unit)) for at, unit in enumerate(["s", "ms", "us", "ns"])}
write("durations", {**durations, "list": pa.array([[1500], []], pa.list_(pa.duration("ms")))})
write("int96", {"at": [NOON], "list": [[NOON]]}, use_deprecated_int96_timestamps=True, store_schema=False)
write("nanoseconds", {"at": pa.array([NOON], pa.timestamp("ns", "Europe/Paris")), "clock": pa.array([10**9], pa.time64("ns"))})
write("checksums", {"amount": [1000 + n for n in range(40)], "word": ["sound"] * 40}, write_page_checksum=True, compression="none", use_dictionary=["word"], data_page_size=64, write_batch_size=8, row_group_size=20, write_statistics=False)
write("twins", {"N": [700], "n": [7], "doc": [{"A": 1, "a": 2}]})
doc = {"odd name": NAN, "low": -INFINITY, "sum": Decimal("12345678901234567890.12"), "part": Decimal("0.5"), "at": NOON, "raw": b"\0\xff", "tags": [["a\""], None]}
write("nested", {
    "whole": [4.0, 1e15],
    "doc": [doc, None],
    "pairs": pa.array([[(1, 0.5)], []], pa.map_(pa.int32(), pa.float64())),
    "grid": [[[1, 2], [3, None]], []],
    "key": pa.array([bytes(range(240, 256)), None], pa.binary(16)),
})
