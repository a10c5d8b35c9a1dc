"""Moves a table between a database and pandas, and prints the milliseconds, the rows and the sum of their ids."""
import sys
import time

work, url = sys.argv[1:]
QUERY = "SELECT * FROM item"

if work == "connectorx":
    import connectorx
    import pandas

    started = time.perf_counter()
    frame = connectorx.read_sql(url, QUERY)
    took = time.perf_counter() - started
else:
    import adbc_driver_postgresql.dbapi
    import pandas

    with adbc_driver_postgresql.dbapi.connect(url) as connection, connection.cursor() as cursor:
        started = time.perf_counter()
        cursor.execute(QUERY)
        table = cursor.fetch_arrow_table()
        frame = table.to_pandas()
        took = time.perf_counter() - started
        if work == "ingest":
            started = time.perf_counter()
            cursor.adbc_ingest("again", table, mode="replace")
            connection.commit()
            took = time.perf_counter() - started
            cursor.execute("SELECT id FROM again")
            frame = cursor.fetch_df()
print(took * 1000, len(frame), frame["id"].sum())
