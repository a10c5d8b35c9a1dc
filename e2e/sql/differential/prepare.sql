CREATE TABLE t (a int, b varchar(5), c numeric(6, 2)) DISTRIBUTED BY (a);
PREPARE put (int, text) AS INSERT INTO t VALUES ($1, $2, $3);
EXECUTE put (1, 'one', 1.5);
EXECUTE put (1.6, 2, '2.25');
EXECUTE put (1 + 2, NULL, NULL);
EXECUTE put (true, 'x', 0);
EXECUTE put ('x', 'x', 0);
EXECUTE put (4, 'too long', 0);
EXECUTE put ((SELECT 1), 'x', 0);
-- fails
EXECUTE put (1);
PREPARE get AS SELECT a, b, c FROM t WHERE a >= $1 ORDER BY a;
EXECUTE get (2);
PREPARE get AS SELECT 1;
SELECT name, parameter_types FROM pg_prepared_statements ORDER BY name;
-- fails
PREPARE broken AS SELECT missing FROM t;
EXECUTE broken;

-- A prepared statement is not undone by a rollback, and finds its tables anew.
BEGIN;
PREPARE total AS SELECT count(*) FROM t;
ROLLBACK;
EXECUTE total;
CREATE SCHEMA other;
CREATE TABLE other.t (a int) DISTRIBUTED BY (a);
SET search_path = other;
EXECUTE total;
RESET search_path;

PREPARE on_host (date) AS SELECT $1 + i FROM generate_series(1, 2500) i;
EXECUTE on_host ('2024-02-28');
DEALLOCATE on_host;
EXECUTE on_host ('2024-02-28');
DEALLOCATE on_host;
DEALLOCATE ALL;
EXECUTE total;
PREPARE total AS SELECT sum(a) FROM t;
EXECUTE total;
DISCARD ALL;
EXECUTE total;
