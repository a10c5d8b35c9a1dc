-- The nearest types that DuckDB has.
CREATE TABLE users (id int, name text, email text, country text, plan text, zone text, signed_up date, profile json);
CREATE TABLE events (
  id bigint, user_id int, happened timestamptz, kind text, url text, address text, tags text, properties json, client_time text
);
CREATE TABLE payments (
  id bigint, user_id int, paid_on date, currency text, amount decimal(12, 2), discount decimal(12, 2), rate decimal(8, 4),
  status text, covers text, items json
);
