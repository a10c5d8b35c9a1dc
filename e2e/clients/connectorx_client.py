"""Reads data frames and prints them, which must be the same on Damson and on PostgreSQL."""

import sys

import connectorx

for protocol in ["binary", "csv", "cursor"]:
    print(connectorx.read_sql(sys.argv[1], "SELECT * FROM trips WHERE id < 4 ORDER BY id", protocol=protocol).to_csv())
print(connectorx.read_sql(sys.argv[1], "SELECT * FROM trips WHERE id < 0").shape)
parts = connectorx.read_sql(sys.argv[1], "SELECT * FROM trips", partition_on="id", partition_num=3)
print(parts.shape, parts["id"].sum())
