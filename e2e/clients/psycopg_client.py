"""Works through psycopg 3 and prints what it sees, which must be the same on Damson and on PostgreSQL."""

import datetime
import decimal
import sys
import uuid

import psycopg

with psycopg.connect(sys.argv[1]) as connection:
    connection.execute(
        "CREATE TABLE readings (id int PRIMARY KEY, label text, amount numeric(10, 2), at timestamp,"
        " token uuid, raw bytea, ratio float8)"
    )

    def reading(i):
        at = datetime.datetime(2024, 2, 28) + datetime.timedelta(hours=i)
        return (i, f"é'{i}", decimal.Decimal(i) / 4, at, uuid.UUID(int=i), bytes([i % 256, 0]), i / 8)

    cursor = connection.cursor()
    cursor.executemany("INSERT INTO readings VALUES (%s, %s, %s, %s, %s, %s, %s)", [reading(i) for i in range(8)])
    with cursor.copy("COPY readings FROM STDIN") as copy:
        for i in range(8, 5000):
            copy.write_row(reading(i))
    with cursor.copy("COPY readings FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["int4", "text", "numeric", "timestamp", "uuid", "bytea", "float8"])
        for i in range(5000, 5100):
            copy.write_row(reading(i))
    connection.commit()

    # The sixth use prepares the statement.
    for i in range(7):
        print(connection.execute("SELECT * FROM readings WHERE id = %s", [i * 800], binary=i % 2 == 1).fetchall())
    print(connection.execute("SELECT count(*) FROM readings WHERE id = ANY (%s)", [[1, 2, 9999]]).fetchall())

    try:
        with connection.transaction():
            connection.execute("UPDATE readings SET label = 'lost' WHERE id < 3")
            connection.execute("INSERT INTO readings (id) VALUES (1)")
    except psycopg.errors.UniqueViolation as error:
        print(error.sqlstate, error.diag.constraint_name)

    for binary in (False, True):
        with connection.cursor("large", binary=binary) as named:
            named.execute("SELECT id, label, amount FROM readings WHERE id >= %s ORDER BY id", [2])
            print([column.name for column in named.description], named.fetchmany(2), len(named.fetchall()))

    with cursor.copy("COPY (SELECT * FROM readings WHERE id < 3 ORDER BY id) TO STDOUT") as copy:
        print(b"".join(copy))
    connection.rollback()
