CREATE TABLE t (id int, name text, price numeric(8, 2), day date) DISTRIBUTED BY (id);
COPY t FROM STDIN;
1	tab\there	1.005	2024-02-29
2	\N	\N	\N
3	\\N \101\x42 \q	-0.5	Jan 5 2024
4		 7 	20240105
\.
COPY t FROM STDIN (FORMAT csv, HEADER match);
id,name,price,day
5,"two
lines, and ""quotes""",1e2,2024-01-01
6,"",,
7,b"c"d,"3","2024-03-01"
8, spaced ,+4.,epoch
\.
COPY t (name, id) FROM STDIN (FORMAT csv, DELIMITER ';', QUOTE '''', ESCAPE '\', NULL 'none');
'it\'s';9
none;10
'none';11
\.
COPY t (id, name, price) FROM STDIN (FORMAT csv, FORCE_NOT_NULL (name), FORCE_NULL (price));
12,,""
\.
COPY t (id, name) FROM STDIN WITH DELIMITER AS '|' NULL AS '' CSV HEADER;
anything|goes
13|
\.
COPY t FROM STDIN;
\.
COPY t (id, name) FROM STDIN WHERE id % 2 = 0 AND initcap(name) <> 'No';
14	yes
15	yes
16	no
\.
COPY t (id) FROM STDIN WHERE false;
17
\.
SELECT * FROM t;

COPY t TO STDOUT;
COPY t (name, id) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE (id));
COPY t TO STDOUT (FORMAT csv, DELIMITER '.', QUOTE '''', ESCAPE '\', NULL 'none');
COPY t TO STDOUT (DELIMITER ' ', NULL '-', HEADER);
COPY (SELECT id, name || '!' AS "a,b" FROM t ORDER BY id DESC) TO STDOUT (FORMAT csv, HEADER, FORCE_QUOTE *);
COPY (SELECT '\.' FROM t WHERE id = 1) TO STDOUT (FORMAT csv);
COPY (SELECT FROM t WHERE id < 3) TO STDOUT;
COPY (SELECT id FROM t WHERE false) TO STDOUT (HEADER);
COPY (DELETE FROM t WHERE id > 12 RETURNING id, name) TO STDOUT;
COPY (INSERT INTO t VALUES (99)) TO STDOUT;
SET DateStyle = 'German, DMY';
COPY t (id, day) FROM STDIN;
20	01.02.2024
\.
COPY t (id, day) TO STDOUT;
RESET DateStyle;

-- Values at the edges of what a segment casts by itself.
CREATE TABLE edges (s int2, i int4, b int8, n numeric(5, 2), f float4, d float8, v varchar(3), c char(3), day date, at timestamp(2)) DISTRIBUTED RANDOMLY;
COPY edges FROM STDIN (FORMAT csv);
9999,999999999,999999999999999999,999.99,0.1,0.1,abc,a ,1000-01-01,2999-12-31 23:59:59.99
-0,-007,-000,-0.00,-0,-0.0,"","",2000-02-29,2024-02-29T00:00:00
"1","2","3","4.5","16777217","9007199254740993","a""b","x","2400-02-29","2024-01-01"
\.
COPY edges FROM STDIN (FORMAT csv);
-32768,2147483647,-9223372036854775808,1.005,1e-40,1e308,äöü,abc  ,0001-01-01 BC,2024-01-01 00:00:00.995
0x10,1_000,0b11,.5,NaN,-inf,ab   ,ä,infinity,2024-01-01 24:00:00
\.
SELECT * FROM edges;

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE TABLE kinds (k int, b bool, n numeric, z timestamptz, t time, i interval, u uuid, y bytea, j json, jb jsonb, a int[], m mood, p positive, ip inet) DISTRIBUTED BY (k);
COPY kinds FROM STDIN;
1	on	1.50	2024-07-01 12:00 PST	10:00:00 PM	P1DT2H	A0EEBC999C0B4EF8BB6D6BB9BD380A11	\\xDEADBEEF	{"a":  1}	{"b": 1, "a": [2]}	{1,NULL}	glad	1	10.0.0.1/8
2	f	-0.0	2024-01-01 00:00:00+05:30	00:00:00.1234567	1 year	a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11	abc	null	1.0	[0:1]={1,2}	sad	\N	::1
\.
SELECT * FROM kinds;
COPY kinds TO STDOUT (FORMAT csv);
COPY kinds (k, p) FROM STDIN;
3	0
\.

CREATE TABLE ruled (id serial PRIMARY KEY, a int NOT NULL CHECK (a < 10), b text DEFAULT 'b', c int GENERATED ALWAYS AS (a * 2) STORED, d int GENERATED ALWAYS AS IDENTITY) DISTRIBUTED BY (id);
COPY ruled (a) FROM STDIN;
3
1
2
\.
COPY ruled FROM STDIN;
10	4	given	77
\.
COPY ruled (id, a) FROM STDIN;
11	\N
\.
COPY ruled (id, a) FROM STDIN;
11	10
\.
COPY ruled (id, a) FROM STDIN;
11	1
10	1
\.
COPY ruled (c) FROM STDIN;
\.
COPY ruled TO STDOUT;
BEGIN;
COPY ruled (id, a, d) FROM STDIN;
12	1	1
\.
SELECT * FROM ruled;
ROLLBACK;
SELECT * FROM ruled;
BEGIN READ ONLY;
COPY ruled (a) FROM STDIN;
\.
ROLLBACK;

CREATE TABLE everywhere (a int) DISTRIBUTED REPLICATED;
COPY everywhere FROM STDIN;
1
2
\.
COPY everywhere TO STDOUT;
CREATE TABLE parted (a int, b int) PARTITION BY LIST (b) DISTRIBUTED BY (a);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES IN (2);
COPY parted FROM STDIN;
1	1
2	2
\.
COPY parted FROM STDIN;
3	3
\.
COPY parted_1 FROM STDIN;
3	2
\.
COPY parted_2 TO STDOUT;
CREATE TABLE bare () DISTRIBUTED RANDOMLY;
COPY bare FROM STDIN;


\.
SELECT count(*) FROM bare;
CREATE DOMAIN required AS text NOT NULL DEFAULT 'inherited';
CREATE TABLE filled (k int, id serial, b varchar(5) DEFAULT 'b', r required, n numeric(4, 1) DEFAULT 1.25) DISTRIBUTED BY (k);
COPY filled FROM STDIN (DEFAULT '\D');
1	\D	\D	\D	\D
2	7	\N	\\D	2
\.
COPY filled FROM STDIN (FORMAT csv, DEFAULT '?');
3,?,"?",?,
\.
COPY filled FROM STDIN (FORMAT csv, DEFAULT '?');
?,1,a,a,1
\.
COPY filled FROM STDIN (FORMAT csv, DEFAULT '?');
4,1,?,,1
\.
COPY filled (k, r) FROM STDIN (FORMAT csv, ON_ERROR ignore, REJECT_LIMIT 1);
5,
6,
\.
SELECT * FROM filled ORDER BY k;
COPY filled TO STDOUT (DEFAULT '?');
