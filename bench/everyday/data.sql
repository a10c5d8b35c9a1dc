-- The same rows at every run. `draw` gives a number below `bound`, and another for each `salt`.
CREATE FUNCTION draw(n bigint, salt int, bound int) RETURNS int LANGUAGE sql
  RETURN (hashint8extended(n, salt) & 2147483647) % bound;
CREATE FUNCTION pick(n bigint, salt int, choices text[]) RETURNS text LANGUAGE sql
  RETURN choices[draw(n, salt, cardinality(choices)) + 1];

CREATE VIEW made_users AS
SELECT n, pick(n, 1, '{Ana,anders,Åsa,Bo,Çelik,de Vries,Émile,Li,O''Neil,Zoë}') || ' ' || initcap(substr(md5(n::text), 1, 8)) AS name,
  'user' || n || '@' || pick(n, 2, '{example.com,Example.org,mail.example.net}'), pick(n, 3, '{US,US,US,DE,GB,FR,BR,IN,JP,SE}') AS country,
  pick(n, 4, '{free,free,free,team,business}') AS plan,
  pick(n, 5, '{America/New_York,America/Los_Angeles,Europe/Berlin,Asia/Kolkata,Asia/Tokyo,UTC}') AS zone,
  date '2022-01-01' + draw(n, 6, 1000) AS signed_up,
  jsonb_build_object('age', 18 + draw(n, 7, 60), 'newsletter', draw(n, 8, 3) = 0,
    'interests', jsonb_build_array(pick(n, 9, '{data,design,sales}'), pick(n, 10, '{music,travel,sport,food}')))
FROM generate_series(1, :events / 20) n;

CREATE VIEW made_events AS
SELECT n, 1 + draw(n, 1, :events / 20) AS user_id, at, pick(n, 2, '{view,view,view,view,click,click,search,cart,purchase}') AS kind,
  'https://' || pick(n, 3, '{www,shop,docs,blog}') || '.example.com/' || pick(n, 4, '{products,articles,help}') || '/'
    || draw(n, 5, 5000) || '?utm_source=' || pick(n, 6, '{search,mail,social,direct}') AS url,
  inet '10.0.0.0' + draw(n, 7, 4000000) AS address,
  ARRAY[pick(n, 8, '{new,returning}'), pick(n, 9, '{web,app,api}')] AS tags,
  jsonb_build_object('browser', pick(n, 10, '{Chrome,Chrome,Safari,Firefox,Edge}'), 'duration', draw(n, 11, 30000),
    'device', jsonb_build_object('os', pick(n, 12, '{Android,iOS,Linux,macOS,Windows}'), 'mobile', draw(n, 13, 2) = 0),
    'price', round(draw(n, 14, 20000) / 100.0, 2), 'session', md5((n / 8)::text))
    || CASE WHEN draw(n, 15, 5) = 0 THEN jsonb_build_object('campaign', 'spring ' || draw(n, 16, 20)) ELSE '{}' END,
  to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')
FROM generate_series(1, :events) n,
  LATERAL (SELECT timestamptz '2024-01-01 00:00+00' + (n::bigint * 31536000 / :events) * interval '1 second') moment (at);

CREATE VIEW made_payments AS
SELECT n, 1 + draw(n, 1, :events / 20) AS user_id, day, pick(n, 2, '{USD,USD,EUR,GBP,JPY}') AS currency,
  trim_scale(round((100 + draw(n, 3, 99900)) / 100.0, 2)) AS amount,
  CASE WHEN draw(n, 4, 4) = 0 THEN round(draw(n, 5, 100) / 100.0, 2) END AS discount,
  round(0.5 + draw(n, 6, 10000) / 10000.0, 4) AS rate, pick(n, 7, '{paid,paid,paid,paid,refunded,failed}') AS status,
  daterange(day, day + 30 * (1 + draw(n, 8, 12))),
  (SELECT jsonb_agg(jsonb_build_object('sku', 'SKU-' || draw(n * 4 + i, 9, 200), 'quantity', 1 + draw(n * 4 + i, 10, 5)))
   FROM generate_series(0, draw(n, 11, 3)) i)
FROM generate_series(1, :events / 2) n, LATERAL (SELECT date '2024-01-01' + draw(n, 12, 366)) paid (day);
