-- Parts of documents come back as they were stored, whether the parser, the text or a side column gives them.
CREATE TABLE docs (id int, b jsonb, j json) DISTRIBUTED BY (id);
INSERT INTO docs SELECT id, body::jsonb, body::json FROM (VALUES
  (1, '{"a": {"b": 1.50, "c": [1.0, {"d": "x"}]}, "k": "a", "n": 12345678901234567890.10}'),
  (2, '{"a": 1, "a": {"b": "\u001f\"", "b": 2}, "k": "0", "0": null, "n": -0}'),
  (3, '[{"a": {"b": true}}, {"sku": "}, {", "n": 2.50}, "k"]'), (4, '"k"'), (5, 'null'), (6, NULL), (7, '{}'),
  (8, repeat('{"a": ', 40) || '1.10' || repeat('}', 40))) rows (id, body);
SELECT id, b -> 'a' -> 'b', b -> 'a' ->> 'b', b #>> '{a,c,1,d}', b -> 'a' -> 'c' -> 0, b ->> 'n', b -> 0 -> 0, b -> (b ->> 'k') FROM docs WHERE id < 8 ORDER BY id;
SELECT id, j -> 'a' -> 'b', j -> 'a' ->> 'b', j #>> '{a,c,-1,d}', j ->> 'n', j -> 0 -> 'a', j -> (j ->> 'k') FROM docs WHERE id < 8 ORDER BY id;
SELECT id, b -> 'a' -> 'a', j -> 'a' -> 'a' FROM docs ORDER BY id;
SELECT id, b['a']['b'], b['a']['c'][-1], b[1]['n'], b[0], b['0'], b[b ->> 'k'], b[NULL] FROM docs ORDER BY id;
SELECT id, b ? 'k', b -> 'a' ? 'b', b ?| '{x,0}', b ?& '{a,k}', b @> '{"a": {"b": 1.5}}', b @> '[{"n": 2.5}]', b -> 'a' @> '{"c": [{"d": "x"}]}' FROM docs WHERE id < 8 ORDER BY id;
SELECT id, b @? '$.a.b ? (@ > 1)', b @@ '$.a.b == true', jsonb_path_query_array(b, '$.a.c[*]'), jsonb_path_query_first(b, '$[*].n') FROM docs WHERE id < 8 ORDER BY id;
SELECT id, b['a']['b']::numeric, b['a']['b']::int, b['a']['b']::float8 FROM docs WHERE id < 3 ORDER BY id;
SELECT (b -> 'k')::int FROM docs;
SELECT id, e.* FROM docs, jsonb_each(b) e WHERE id IN (1, 2, 6, 7) ORDER BY id, key;
SELECT id, e.* FROM docs LEFT JOIN LATERAL jsonb_each_text(b) e ON true WHERE id IN (1, 2, 6, 7) ORDER BY id, key;
SELECT e.* FROM docs, jsonb_each(b) e WHERE id = 3;

CREATE TABLE orders (id int, items jsonb) DISTRIBUTED BY (id);
INSERT INTO orders VALUES (1, '[{"sku": "a", "n": 2, "price": 1.505, "due": "2024-02-29", "more": {"x": 1.0}}, {"sku": 7, "more": null}]'),
  (2, '[]'), (3, NULL), (4, '[{"n": " 3", "price": "1e2", "due": "Jan 5 2024"}]'), (5, '[1]'), (6, '{}');
SELECT id, r.* FROM orders, jsonb_to_recordset(items) r (sku text, n int, price numeric(8, 2), due date, more jsonb) WHERE id < 4 ORDER BY 1, 2;
SELECT id, r.* FROM orders, jsonb_to_recordset(items) r (n int, price numeric, due date) WHERE id < 5 ORDER BY 1, 2;
SELECT r.* FROM orders, jsonb_to_recordset(items) r (n int) WHERE id = 5;
SELECT r.* FROM orders, jsonb_to_recordset(items) r (n int) WHERE id = 6;
SELECT id, t.* FROM orders, JSON_TABLE(items, '$[*] ? (@.n > $least || !exists(@.n))' PASSING id AS least COLUMNS (
  place FOR ORDINALITY, sku varchar(3), n int DEFAULT -1 ON EMPTY, known boolean EXISTS PATH '$.due',
  NESTED '$.more' COLUMNS (x numeric))) t ORDER BY id, place;
SELECT id, t.* FROM orders LEFT JOIN JSON_TABLE(items, '$[*]' COLUMNS (sku text)) t ON true ORDER BY 1, 2;
SELECT id, t.* FROM orders JOIN JSON_TABLE('[1, 3]'::jsonb, '$[*]' COLUMNS (n int PATH '$')) t ON n = id ORDER BY 1;

-- Large stripes keep their frequent paths in side columns. These differ by stripe, and a small write has none.
CREATE TABLE events (id int, body jsonb) DISTRIBUTED BY (id);
INSERT INTO events SELECT n, CASE WHEN n % 50 = 0 THEN NULL WHEN n % 51 = 0 THEN '["os"]' ELSE jsonb_build_object(
  'os', (ARRAY['iOS', 'a"b', E'\x1f', NULL])[n % 4 + 1], 'Os', n % 3, 'price', round(n % 7 / 2.0, 2), 'it''s', n % 2 = 0,
  'box', jsonb_build_object('size', n % 5, 'id', 0.10), 'id', round(n % 2, 1), 'odd', CASE WHEN n = 5999 THEN '[1.0]'::jsonb ELSE '1' END) END
FROM generate_series(1, 6000) n;
INSERT INTO events SELECT n, jsonb_build_object('price', n % 3, 'box', 'none') FROM generate_series(6001, 9000) n;
INSERT INTO events VALUES (0, '{"os": "new", "price": 0.500, "box": {"size": 9}}');
DELETE FROM events WHERE id % 1000 = 7;
SELECT body -> 'os', body ->> 'os', body ->> 'Os', count(*), sum((body ->> 'price')::numeric)::text FROM events GROUP BY 1, 2, 3;
SELECT body #>> '{box,size}', body -> 'box' ->> 'id', body ->> 'id', body ->> 'odd', body ->> 'it''s', count(*) FROM events GROUP BY 1, 2, 3, 4, 5;
SELECT body ? 'os', body @> '{"box": {"size": 2}, "price": 1.5}', jsonb_typeof(body), body @? '$.price ? (@ >= 1)', count(*) FROM events GROUP BY 1, 2, 3, 4;
SELECT a.body ->> 'price', count(b.body -> 'Os') FROM events a LEFT JOIN events b ON b.id = a.id AND b.body ->> 'os' = 'iOS' GROUP BY 1;
SELECT body ->> 'price', n, count(*) FROM events, generate_series(1, (body ->> 'Os')::int) n GROUP BY 1, 2;

-- Equal documents are one group, however their numbers are written.
CREATE TABLE spelled (id int, doc jsonb) DISTRIBUTED BY (id);
INSERT INTO spelled SELECT i, (ARRAY['1', '1.0', '10', '"1.0"', '"1"', '[1.50]', '[1.5]', '{"a": 0.0}', '{"a": 0}', 'null', NULL])[i % 11 + 1]::jsonb
FROM generate_series(1, 50) i;
SELECT jsonb_typeof(doc), doc IN ('1', '[1.5]'), count(*), min(id) FROM spelled GROUP BY doc;
SELECT count(*) FROM (SELECT DISTINCT doc, doc -> 'a', id % 2 FROM spelled) kinds;
SELECT count(*) FROM (SELECT doc FROM spelled UNION SELECT doc -> 0 FROM spelled) kinds;
SELECT count(*) FROM (SELECT doc FROM spelled EXCEPT ALL SELECT doc FROM spelled WHERE id < 9) kinds;
SELECT id, count(*) OVER (PARTITION BY doc), rank() OVER (PARTITION BY doc ORDER BY id) FROM spelled;
SELECT min(id), count(doc), range_agg(int4range(id, id + 1)) FROM spelled GROUP BY doc ORDER BY doc;
SELECT doc IS NULL, grouping(doc), count(*) FROM spelled GROUP BY ROLLUP (doc);
SELECT min(id) FROM spelled GROUP BY doc HAVING doc > '1' ORDER BY doc DESC LIMIT 3;
