-- compare messages
CREATE TABLE sales (id int, region text, amount numeric(8, 2)) DISTRIBUTED BY (id);
CREATE TABLE calls (note text) DISTRIBUTED RANDOMLY;
INSERT INTO sales VALUES (1, 'north', 10), (2, 'north', 20.5), (3, 'so"u,th', 5), (4, NULL, NULL);

-- Arguments.
CREATE FUNCTION total(area text DEFAULT 'north', factor int DEFAULT 1) RETURNS numeric STABLE STRICT LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT sum(amount) * $2 FROM sales WHERE region = total.area); END $$;
CREATE FUNCTION total(VARIADIC ids int[]) RETURNS int STABLE LANGUAGE sql AS 'SELECT sum(amount) FROM sales WHERE id = ANY (ids)';
CREATE FUNCTION plus_count(a anyelement, b anyelement) RETURNS anyelement LANGUAGE plpgsql AS $$
DECLARE result ALIAS FOR $0;
BEGIN SELECT a + b + count(*) INTO result FROM sales; RETURN result; END $$;
CREATE FUNCTION note(text) RETURNS void LANGUAGE sql AS 'INSERT INTO calls VALUES ($1)';
SELECT total('so"u,th'), total(factor => 2), total(NULL::text), total(1, 3), public.total(VARIADIC ARRAY[2])::text;
SELECT plus_count(1.5, '2'), plus_count(total(1), 1) + 1 AS nested, note('one');
PREPARE by_region(text) AS SELECT total($1);
EXECUTE by_region('north');

-- Results.
CREATE FUNCTION extremes(OUT low numeric, OUT high numeric) LANGUAGE plpgsql AS $$
BEGIN SELECT min(amount), max(amount) INTO low, high FROM sales; END $$;
CREATE FUNCTION one_sale(int) RETURNS sales LANGUAGE plpgsql AS $$
DECLARE r record; BEGIN SELECT * INTO r FROM sales WHERE id = $1; IF FOUND THEN RETURN r; END IF; RETURN NULL; END $$;
CREATE FUNCTION loose() RETURNS record LANGUAGE plpgsql AS $$
DECLARE r record; BEGIN SELECT count(*) AS n, min(region) AS first INTO r FROM sales; RETURN r; END $$;
CREATE FUNCTION by_region() RETURNS TABLE (area text, sold numeric) LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY SELECT region, sum(amount) FROM sales GROUP BY region ORDER BY region;
  RAISE NOTICE '%', FOUND;
  area := 'all';
  sold := (SELECT sum(amount) FROM sales);
  RETURN NEXT;
  RETURN QUERY EXECUTE 'SELECT $1, 0.0' USING 'none'::text;
END $$;
CREATE FUNCTION doubled() RETURNS SETOF sales LANGUAGE plpgsql AS $$
DECLARE s sales;
BEGIN
  FOR s IN SELECT * FROM sales ORDER BY id LOOP
    IF s.id = 4 THEN RETURN; END IF;
    s.amount := s.amount * 2;
    RETURN NEXT s;
  END LOOP;
END $$;
CREATE FUNCTION ids(low int) RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM sales WHERE id >= low ORDER BY id';
CREATE FUNCTION add_sale(id int, amount numeric) RETURNS sales LANGUAGE sql
BEGIN ATOMIC
  DELETE FROM sales WHERE sales.id = add_sale.id;
  INSERT INTO sales VALUES (id, 'new', amount) RETURNING *;
END;
CREATE FUNCTION last_id() RETURNS bigint STABLE RETURN (SELECT max(id) FROM sales);
CREATE FUNCTION misfit() RETURNS SETOF int LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT region FROM sales; END $$;
SELECT extremes(), (extremes()).high, one_sale(3), one_sale(9), (one_sale(1)).region, loose();
SELECT (extremes()).*;
SELECT * FROM extremes(), one_sale(9), loose() AS l (n bigint, first text);
SELECT * FROM by_region() WITH ORDINALITY AS r (a);
SELECT by_region();
SELECT doubled(), ids(3);
SELECT d.id, d.amount - s.amount FROM doubled() d JOIN sales s USING (id) WHERE s.id IN (SELECT * FROM ids(2));
SELECT i, ids FROM ids(4) i, ids(9);
SELECT * FROM add_sale(5, 1.005);
SELECT id, last_id() FROM sales WHERE id > last_id() - 2;
INSERT INTO sales SELECT id + 10, region, amount FROM doubled();
INSERT INTO sales VALUES (plus_count(10, 10), 'values', total('north'));
CREATE TABLE copied AS SELECT *, last_id() FROM by_region() DISTRIBUTED BY (area);
SELECT * FROM copied;
SELECT * FROM misfit();
DO $$
DECLARE r record; s sales;
BEGIN
  r := extremes();
  s := one_sale(2);
  RAISE NOTICE '% %', r.high, s.region;
  r := loose();
  RAISE NOTICE '%', r.first;
  FOR r IN SELECT * FROM ids(13) LOOP RAISE NOTICE '%', r.ids; END LOOP;
END $$;

-- A call is made only if it is reached.
CREATE FUNCTION noted(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM note('noted ' || n); RETURN nullif(n, 0); END $$;
CREATE FUNCTION factorial_of(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN RETURN CASE WHEN n = 0 THEN (SELECT min(id) FROM sales) ELSE n * factorial_of(n - 1) END; END $$;
SELECT coalesce(noted(0), noted(1), noted(2)), CASE WHEN noted(3) > 3 THEN noted(4) END, factorial_of(3);
SELECT noted(5) WHERE false;
SELECT * FROM calls;

-- A statement does not see what its own calls write.
SELECT (add_sale(50, 1)).id, last_id();
INSERT INTO calls SELECT noted(6);
-- refused
SELECT noted(7), (SELECT count(*) FROM calls);
-- refused
CREATE TABLE never AS SELECT sales.* FROM add_sale(51, 1), sales;
CREATE FUNCTION survivors() RETURNS SETOF int LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM sales;
  RETURN NEXT 1;
  RAISE division_by_zero;
EXCEPTION WHEN OTHERS THEN RETURN NEXT 2;
END $$;
SELECT * FROM survivors();

-- Procedures.
CREATE PROCEDURE summarize(area text, INOUT seen int, OUT sold numeric) LANGUAGE plpgsql AS $$
BEGIN SELECT seen + count(*), sum(amount) INTO seen, sold FROM sales WHERE region = area; END $$;
CREATE PROCEDURE forget(what text) LANGUAGE sql AS 'DELETE FROM calls WHERE note LIKE what';
CREATE PROCEDURE stage() LANGUAGE plpgsql AS $$
BEGIN CREATE TEMP TABLE staged AS SELECT * FROM calls DISTRIBUTED RANDOMLY; END $$;
CALL summarize('north', 1, NULL);
DO $$ DECLARE n int := 1; s numeric; BEGIN CALL summarize(sold => s, seen => n, area => 'new'); RAISE NOTICE '% %', n, s; END $$;
CALL forget('noted%');
CALL stage();
SELECT * FROM staged;

-- What a routine may do.
CREATE FUNCTION sly() RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN DELETE FROM calls; RETURN 1; END $$;
SELECT sly();
CREATE SCHEMA elsewhere;
CREATE TABLE elsewhere.sales (id int) DISTRIBUTED BY (id);
CREATE FUNCTION count_elsewhere() RETURNS text SET search_path = elsewhere SET TimeZone = 'Asia/Tokyo' LANGUAGE sql AS
  $$ SELECT count(*) || ' ' || timestamptz '2024-01-01 00:00Z' FROM sales $$;
SELECT count_elsewhere(), current_setting('search_path'), timestamptz '2024-01-01 00:00Z' AT TIME ZONE 'UTC';

-- A variable matches itself in GROUP BY.
CREATE FUNCTION by_rest(n int) RETURNS TABLE (rest int, rows bigint) LANGUAGE sql AS $$
  SELECT CASE WHEN id > 2 THEN id % n ELSE n END, count(*) FROM sales GROUP BY CASE WHEN id > 2 THEN id % n ELSE n END $$;
SELECT * FROM by_rest(2);

DO $$ DECLARE r record; BEGIN SELECT * INTO r FROM sales WHERE id = 1; r.amount := 1.234; RAISE NOTICE '%', r; END $$;

-- In a view, a default and COPY.
CREATE VIEW latest AS SELECT id FROM sales WHERE id > last_id() - 40;
CREATE FUNCTION failing() RETURNS bigint STABLE RETURN (SELECT max(id) / 0 FROM sales);
CREATE VIEW guarded AS SELECT CASE WHEN id < 0 THEN failing() ELSE last_id() END FROM sales;
SELECT DISTINCT * FROM guarded;
CREATE TABLE stamped (n int, stamp bigint DEFAULT last_id()) DISTRIBUTED BY (n);
INSERT INTO stamped (n) SELECT id FROM latest RETURNING *;
COPY (SELECT * FROM by_region() WHERE area <> 'it''s $1') TO STDOUT (FORMAT csv);

-- For each row of a query.
CREATE FUNCTION said(what text, times int DEFAULT 1) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN RAISE NOTICE '% %', what, times; PERFORM note(what); RETURN (SELECT count(*) FROM calls); END $$;
SELECT *, said(times => 2, what => note), note IS DISTINCT FROM 'one' FROM calls ORDER BY note;
SELECT said(region, count(*)::int) AS n, region FROM sales GROUP BY region ORDER BY region LIMIT 2;
SELECT one_sale(n), n FROM generate_series(0, 1) n;
DO $$ DECLARE n int; BEGIN SELECT said(each) INTO n FROM unnest(ARRAY['first', 'never']) each; END $$;
-- refused
SELECT said(region), total(region) FROM sales;

-- Within an expression.
CREATE FUNCTION amount_of(int) RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT amount FROM sales WHERE id = $1); EXCEPTION WHEN OTHERS THEN RETURN 0; END $$;
SELECT amount_of(1);
SELECT amount_of(id) + 1 FROM sales;
SELECT sum(amount_of(1)) FROM generate_series(1, 2);
DO $$ BEGIN PERFORM FROM sales WHERE amount_of(id) > 0; EXCEPTION WHEN OTHERS THEN NULL; END $$;
