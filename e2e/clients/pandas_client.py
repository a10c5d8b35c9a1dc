"""Works through SQLAlchemy and pandas and prints what it sees, which must be the same on Damson and on PostgreSQL."""

import sys

import pandas
import sqlalchemy

engine = sqlalchemy.create_engine(sys.argv[1].replace("postgresql:", "postgresql+psycopg:"))
frame = pandas.DataFrame(
    {
        "city": [["Łódź", "Oslo", None][i % 3] for i in range(1500)],
        "day": pandas.date_range("2020-01-01", periods=1500),
        "degrees": [i / 4 for i in range(1500)],
        "dry": [i % 5 == 0 for i in range(1500)],
    }
)
frame.head(5).to_sql("weather", engine)
frame.to_sql("weather", engine, if_exists="replace", method="multi", chunksize=500)
frame.tail(3).to_sql("weather", engine, if_exists="append")

inspector = sqlalchemy.inspect(engine)
print("public" in inspector.get_schema_names(), "weather" in inspector.get_table_names())
print([(column["name"], str(column["type"])) for column in inspector.get_columns("weather")])
print([index["column_names"] for index in inspector.get_indexes("weather")])
print(pandas.read_sql_table("weather", engine).sort_values("index", ignore_index=True).tail(7).to_csv())

weather = sqlalchemy.Table("weather", sqlalchemy.MetaData(), autoload_with=engine)
with engine.begin() as connection:
    savepoint = connection.begin_nested()
    print(connection.execute(weather.delete()).rowcount)
    savepoint.rollback()
    print(connection.execute(weather.update().where(weather.c.city.is_(None)).values(city="Bern")).rowcount)

hottest = sqlalchemy.select(weather.c.city, sqlalchemy.func.max(weather.c.degrees)).group_by("city").order_by("city")
print(pandas.read_sql(hottest, engine).to_csv())
with engine.connect().execution_options(stream_results=True) as connection:
    print([len(chunk) for chunk in pandas.read_sql(weather.select(), connection, chunksize=600)])
