-- Where rows and NULLs are after an operator: the faults that MPP databases are prone to.

-- Guards against this: direct dispatch hashes a constant although the comparison uses another type's equality.
CREATE TABLE label (tag varchar(12)) DISTRIBUTED BY (tag);
INSERT INTO label VALUES ('ox'), ('ox '), ('ox  '), ('ox   '), ('ox    '), ('ox     '), ('yak');
-- char comparison ignores trailing blanks, text comparison does not
SELECT count(*) AS n FROM label WHERE tag = 'ox'::char(2);
SELECT count(*) AS n FROM label WHERE tag = 'ox';
CREATE TABLE shelf (shelf_no int) DISTRIBUTED BY (shelf_no);
INSERT INTO shelf SELECT n FROM generate_series(-10, 10) AS g(n);
SELECT shelf_no FROM shelf WHERE shelf_no = (-7)::bigint;
SELECT shelf_no FROM shelf WHERE shelf_no = 7.0;
SELECT shelf_no FROM shelf WHERE shelf_no = 7::double precision;
SELECT count(*) AS n FROM shelf WHERE shelf_no = 7.4;

-- Guards against this: the empty grouping set over empty input yields the wrong number of rows.
CREATE TABLE harvest (farm int, crop text, kilos int) DISTRIBUTED BY (farm);
SELECT farm, crop, count(*) AS n, sum(kilos) AS kilos FROM harvest GROUP BY ROLLUP (farm, crop);
SELECT count(*) AS n FROM harvest GROUP BY GROUPING SETS ((), ());
SELECT count(*) AS n, sum(kilos) AS kilos, max(crop) AS crop FROM harvest;
SELECT farm, count(*) AS n FROM harvest GROUP BY farm;
INSERT INTO harvest VALUES (1, 'rye', 5);
-- now all segments but one are empty
SELECT farm, count(*) AS n, sum(kilos) AS kilos FROM harvest GROUP BY ROLLUP (farm) ORDER BY 1;

-- Guards against this: receivers read two motions in different orders and bounded send buffers form a cycle.
CREATE TABLE cart (cart_id int, lane int) DISTRIBUTED BY (cart_id);
CREATE TABLE till (till_id int, lane int) DISTRIBUTED BY (till_id);
CREATE TABLE coupon (coupon_id int, floor_value int) DISTRIBUTED BY (coupon_id);
INSERT INTO cart SELECT n, 1 FROM generate_series(1, 300) AS g(n);
INSERT INTO cart SELECT n, -1 FROM generate_series(301, 60000) AS g(n);
INSERT INTO till VALUES (1, 1), (2, 2), (3, 3);
INSERT INTO coupon SELECT n, n FROM generate_series(1, 20000) AS g(n);
ANALYZE cart;
ANALYZE till;
ANALYZE coupon;
SELECT count(*) AS n, sum(usable) AS usable
FROM (SELECT (SELECT count(*) FROM coupon k WHERE k.floor_value < c.cart_id + t.lane) AS usable
      FROM cart c RIGHT JOIN till t ON c.lane = t.lane) x;

-- Guards against this: NOT IN runs co-located, so only one segment sees the inner NULL.
CREATE TABLE badge (badge_no int) DISTRIBUTED BY (badge_no);
CREATE TABLE revoked (badge_no int) DISTRIBUTED BY (badge_no);
INSERT INTO badge SELECT n FROM generate_series(1, 30) AS g(n);
INSERT INTO badge VALUES (NULL);
-- empty inner side: every outer row passes, the NULL one too
SELECT count(*) AS n FROM badge WHERE badge_no NOT IN (SELECT badge_no FROM revoked);
INSERT INTO revoked VALUES (4);
-- non-empty inner side: the outer NULL fails even where the local inner part is empty
SELECT count(*) AS n FROM badge WHERE badge_no NOT IN (SELECT badge_no FROM revoked);
INSERT INTO revoked VALUES (NULL);
-- the OR does not make the inner column non-null
SELECT count(*) AS n FROM badge WHERE badge_no IS NOT NULL
  AND badge_no NOT IN (SELECT badge_no FROM revoked WHERE badge_no < 100 OR badge_no IS NULL);

-- Guards against this: outer join that preserves a replicated table repeats unmatched rows once per segment.
CREATE TABLE colour (id int, name text) DISTRIBUTED REPLICATED;
CREATE TABLE tin (tin_id int, colour_id int) DISTRIBUTED BY (tin_id);
INSERT INTO colour VALUES (1, 'red'), (2, 'green'), (3, 'blue');
-- the hashed side is still empty: each colour must appear once
SELECT c.id, t.tin_id FROM colour c FULL JOIN tin t ON t.tin_id = c.id
WHERE 99 NOT IN (SELECT id FROM colour) ORDER BY 1, 2;
INSERT INTO tin VALUES (10, 1), (11, 1), (12, 1), (13, 7);
SELECT c.name, t.tin_id FROM colour c LEFT JOIN tin t ON t.colour_id = c.id ORDER BY 1, 2;
SELECT c.name, t.tin_id FROM tin t FULL JOIN colour c ON t.colour_id = c.id
WHERE EXISTS (SELECT 1 FROM colour) ORDER BY 1, 2;

-- Guards against this: UNION ALL of a replicated and a hashed table returns the wrong rows.
CREATE TABLE fixed_stop (stop_no int) DISTRIBUTED REPLICATED;
CREATE TABLE extra_stop (stop_no int) DISTRIBUTED BY (stop_no);
INSERT INTO fixed_stop VALUES (1), (2), (3);
INSERT INTO extra_stop VALUES (3), (20), (21), (22);
SELECT stop_no FROM fixed_stop UNION ALL SELECT stop_no FROM extra_stop ORDER BY 1;
SELECT count(*) AS n, sum(stop_no) AS total
FROM (SELECT stop_no FROM extra_stop UNION ALL SELECT stop_no FROM fixed_stop) u;
-- a key filter must not drop the constant branch by dispatching to one segment
SELECT stop_no FROM (SELECT stop_no FROM extra_stop UNION ALL SELECT 40) u WHERE stop_no = 40;

-- Guards against this: updating the distribution key counts and returns both the delete and the insert half.
CREATE TABLE locker (locker_no int, holder text) DISTRIBUTED BY (locker_no);
CREATE TABLE locker_key (locker_no int) DISTRIBUTED BY (locker_no);
INSERT INTO locker SELECT n, 'h' || n FROM generate_series(1, 12) AS g(n);
INSERT INTO locker_key SELECT n FROM generate_series(101, 112) AS g(n);
-- one returned row, tag UPDATE 1
UPDATE locker SET locker_no = 105 WHERE locker_no = 5 RETURNING locker_no, holder;
-- tag UPDATE 12; a moved row must not be updated again at its destination
UPDATE locker SET locker_no = locker_no % 100 + 100;
SELECT count(*) AS n, min(locker_no) AS lo, max(locker_no) AS hi FROM locker;
-- moved rows must be where a key lookup and a co-located join expect them
SELECT holder FROM locker WHERE locker_no = 107;
SELECT count(*) AS n FROM locker JOIN locker_key USING (locker_no);
UPDATE locker SET locker_no = locker_no + 1;
SELECT count(*) AS n, sum(locker_no) AS total FROM locker;

-- Guards against this: a volatile expression in UPDATE is evaluated separately for each copy.
CREATE TABLE dice (die int, face double precision) DISTRIBUTED REPLICATED;
CREATE TABLE throw (throw_id int, die int) DISTRIBUTED BY (throw_id);
INSERT INTO dice SELECT n, 0 FROM generate_series(0, 4) AS g(n);
INSERT INTO throw SELECT n, n % 5 FROM generate_series(1, 200) AS g(n);
UPDATE dice SET face = random();
-- the join reads every segment's copy
SELECT count(*) AS disagreeing
FROM (SELECT d.die FROM throw t JOIN dice d ON d.die = t.die
      GROUP BY d.die HAVING min(d.face) <> max(d.face)) x;
