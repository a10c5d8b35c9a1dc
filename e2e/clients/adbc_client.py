"""Loads and reads Arrow tables, and prints what it sees, which must be the same on Damson and on PostgreSQL."""

import sys

import adbc_driver_postgresql.dbapi
import pyarrow

count = 30_000
visits = pyarrow.table({"id": range(count), "page": [None if i % 7 == 0 else f"é{i}" for i in range(count)]})
with adbc_driver_postgresql.dbapi.connect(sys.argv[1]) as connection, connection.cursor() as cursor:
    print(cursor.adbc_ingest("visits", visits))
    connection.commit()
    cursor.execute("SELECT * FROM visits ORDER BY id")
    print("whole", cursor.fetch_arrow_table().equals(visits))
    for condition in ["id = 1", "id < 0"]:
        cursor.execute(f"SELECT *, id / 2.0::float8 AS half, DATE '2020-01-01' + id::int AS day FROM visits WHERE {condition}")
        print(cursor.fetch_arrow_table().to_pydict())
