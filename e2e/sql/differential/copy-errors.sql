-- compare messages
CREATE TABLE t (id int, name varchar(3), day date) DISTRIBUTED BY (id);
COPY t FROM STDIN;
1	a	2024-01-01
x	b	2024-01-01
\.
COPY t FROM STDIN;
2147483648	a	2024-01-01
\.
COPY t FROM STDIN;
1	long	2024-01-01
\.
COPY t FROM STDIN;
1	a	2100-02-29
\.
COPY t FROM STDIN;
1	a
\.
COPY t FROM STDIN;
1	a	2024-01-01	
\.
COPY t FROM STDIN (FORMAT csv);
1,a,2024-01-01
2,"b
",2024-01-01

\.
COPY t FROM STDIN (FORMAT csv);
1.5,a,
\.
COPY t FROM STDIN (FORMAT csv, ON_ERROR ignore);
1,a,2024-01-01
x,b,2024-01-01
3,c,never
\.
COPY t FROM STDIN (FORMAT csv, ON_ERROR ignore, LOG_VERBOSITY verbose, REJECT_LIMIT 1);
x,b,2024-01-01
3,c,never
\.
CREATE DOMAIN given AS text NOT NULL;
CREATE TABLE needy (id int, name given) DISTRIBUTED BY (id);
COPY needy FROM STDIN (FORMAT csv, ON_ERROR ignore, LOG_VERBOSITY verbose);
1,a
2,
\.
SELECT * FROM needy;
SELECT * FROM t;
-- fails
COPY t (nope) TO STDOUT;
COPY t (id, id) TO STDOUT;
-- fails
COPY t TO STDOUT (nonsense);
-- fails
COPY t TO STDOUT (NULL 'a', NULL 'b');
COPY t TO STDOUT (FORMAT xml);
COPY t TO STDOUT (DELIMITER 'ab');
COPY t TO STDOUT (DELIMITER 'a');
COPY t TO STDOUT (QUOTE '"');
COPY t TO STDOUT (FORMAT csv, QUOTE ',');
COPY t TO STDOUT (FORMAT csv, NULL 'a,b');
COPY t TO STDOUT (FORMAT csv, FORCE_NULL (id));
COPY t (id) TO STDOUT (FORMAT csv, FORCE_QUOTE (name));
COPY t TO STDOUT (HEADER match);
COPY t TO STDOUT (FORMAT binary, HEADER);
COPY t TO STDOUT (ENCODING 'klingon');
COPY t FROM STDIN WHERE id IN (SELECT 1);
\.

-- A row that a domain refuses is skipped like any other bad row.
CREATE DOMAIN needed AS int NOT NULL;
CREATE DOMAIN brief AS varchar(3) CHECK (VALUE <> 'bad');
CREATE DOMAIN present AS brief CHECK (VALUE IS NOT NULL);
CREATE TABLE vetted (k int, n needed, b brief, p present) DISTRIBUTED BY (k);
COPY vetted FROM STDIN (ON_ERROR ignore, LOG_VERBOSITY silent);
1	5	\N	a
2	\N	a	a
3	5	bad	a
4	5	long	a
5	5	a	\N
6	x	a	a
7	7	ok	ok
\.
SELECT * FROM vetted;
