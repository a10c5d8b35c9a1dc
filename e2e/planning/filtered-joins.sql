-- Joins on which a runtime filter could drop a matching row, or wait for good.

-- Guards against this: a runtime filter built on one key type rejects equal keys of another type.
CREATE TABLE ticket (ticket_id int, state char(8), delta int, issued date, ratio double precision) DISTRIBUTED BY (ticket_id);
CREATE TABLE wanted (wanted_id int, state varchar(8), delta bigint, exact numeric(9,2), issued timestamp, ratio double precision) DISTRIBUTED BY (wanted_id);
INSERT INTO ticket
SELECT n, CASE n % 4 WHEN 0 THEN 'new' WHEN 1 THEN 'held' ELSE 'closed' END,
       n % 100 - 50, DATE '2024-03-01' + n % 20, n % 50
FROM generate_series(1, 20000) AS g(n);
INSERT INTO wanted VALUES (1, 'new', -7, -7.00, TIMESTAMP '2024-03-05 00:00:00', '-0');
ANALYZE ticket;
ANALYZE wanted;
SELECT count(*) AS n FROM ticket t JOIN wanted w ON CAST(t.state AS varchar(8)) = w.state;
SELECT count(*) AS n FROM ticket t JOIN wanted w ON t.state = w.state;
SELECT count(*) AS n FROM ticket t JOIN wanted w ON t.delta = w.delta;
SELECT count(*) AS n FROM ticket t JOIN wanted w ON t.delta = w.exact;
SELECT count(*) AS n FROM ticket t JOIN wanted w ON t.issued = w.issued;
-- minus zero equals zero
SELECT count(*) AS n FROM ticket t JOIN wanted w ON t.ratio = w.ratio;

-- Guards against this: a join with runtime filters never ends when one side yields no rows.
CREATE TABLE ping (ping_id int, host_no int, probe_no int) DISTRIBUTED BY (ping_id);
INSERT INTO ping SELECT n, n / 4 + 1, n % 4 FROM generate_series(0, 39999) AS g(n);
ANALYZE ping;
SELECT count(*) AS n FROM ping a JOIN ping b ON a.host_no = b.host_no AND a.probe_no = b.probe_no WHERE a.host_no < 1;
-- only one segment has a build row; the others must still report
SELECT count(*) AS n FROM ping a JOIN ping b ON a.host_no = b.host_no WHERE a.ping_id = 8;
-- the consumer stops early; producers must be released
SELECT count(*) AS n FROM (SELECT a.ping_id FROM ping a JOIN ping b ON a.host_no = b.host_no LIMIT 3) x;

-- Guards against this: a runtime filter drops NULL keys that IS NOT DISTINCT FROM would match.
CREATE TABLE parcel (parcel_id int, depot int, bay int) DISTRIBUTED BY (parcel_id);
CREATE TABLE inspection (inspection_id int, depot int, bay int) DISTRIBUTED BY (inspection_id);
INSERT INTO parcel SELECT n, n % 10, NULLIF(n % 4, 0) FROM generate_series(1, 20000) AS g(n);
INSERT INTO inspection VALUES (1, 2, NULL);
ANALYZE parcel;
ANALYZE inspection;
-- the build side holds only a NULL
SELECT count(*) AS n FROM parcel p JOIN inspection i ON p.depot = i.depot AND p.bay IS NOT DISTINCT FROM i.bay;
INSERT INTO inspection VALUES (2, 3, 1);
SELECT i.inspection_id, count(*) AS n FROM parcel p JOIN inspection i
  ON p.depot IS NOT DISTINCT FROM i.depot AND p.bay IS NOT DISTINCT FROM i.bay
GROUP BY 1 ORDER BY 1;
