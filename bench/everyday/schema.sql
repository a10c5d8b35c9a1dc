CREATE TABLE users (
  id int, name text COLLATE "en-US-x-icu", email text, country text, plan text, zone text, signed_up date, profile jsonb
) DISTRIBUTED BY (id);
CREATE TABLE events (
  id bigint, user_id int, happened timestamptz, kind text, url text, address inet, tags text[], properties jsonb,
  client_time text
) DISTRIBUTED BY (id);
CREATE TABLE payments (
  id bigint, user_id int, paid_on date, currency text, amount numeric, discount numeric, rate numeric, status text,
  covers daterange, items jsonb
) DISTRIBUTED BY (id);
