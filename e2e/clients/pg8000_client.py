"""pg8000 sends Flush after each message. What it prints must be the same on Damson and on PostgreSQL."""

import sys
from urllib.parse import urlparse

import pg8000.dbapi

url = urlparse(sys.argv[1])
connection = pg8000.dbapi.connect(url.username, host=url.hostname, port=url.port, database=url.path[1:])
connection.autocommit = True
cursor = connection.cursor()
cursor.execute("CREATE TABLE batches (n int)")
cursor.execute("CREATE PROCEDURE load(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO batches VALUES (n); COMMIT; END $$")
cursor.execute("CALL load(%s)", [7])
connection.execute_unnamed("VACUUM batches")
cursor.execute("SELECT n FROM batches WHERE n > %s", [0])
print(cursor.fetchall())
