--
-- A fruit wholesaler's warehouse, in the shape that Greenplum 6's pg_dumpall gives it.
--

SET default_transaction_read_only = off;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;

ALTER RESOURCE QUEUE pg_default ACTIVE THRESHOLD 20;
CREATE RESOURCE QUEUE reports ACTIVE THRESHOLD 3 COST THRESHOLD 1000000.00 NOOVERCOMMIT
 WITH (priority='low', memory_limit='-1');

ALTER RESOURCE GROUP "admin_group" SET cpu_rate_limit 1;
ALTER RESOURCE GROUP admin_group SET concurrency 10;
CREATE RESOURCE GROUP loads WITH (concurrency=5, cpu_rate_limit=20, memory_limit=30, memory_shared_quota=80, memory_spill_ratio=0, memory_auditor=vmtracker);

CREATE ROLE analyst;
ALTER ROLE analyst WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN NOREPLICATION PASSWORD 'md5304f4e35f61878acc96efc6d10ee9131' RESOURCE QUEUE reports RESOURCE GROUP default_group;
CREATE ROLE etl;
ALTER ROLE etl WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN NOREPLICATION RESOURCE QUEUE pg_default RESOURCE GROUP loads CREATEEXTTABLE (protocol='gpfdist', type='readable');
CREATE ROLE gpadmin;
ALTER ROLE gpadmin WITH SUPERUSER INHERIT CREATEROLE CREATEDB LOGIN REPLICATION RESOURCE QUEUE pg_default RESOURCE GROUP admin_group CREATEEXTTABLE (protocol='http');
CREATE ROLE readers;
ALTER ROLE readers WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB NOLOGIN NOREPLICATION RESOURCE QUEUE pg_default RESOURCE GROUP default_group;
CREATE ROLE scheduler;
ALTER ROLE scheduler WITH NOSUPERUSER INHERIT NOCREATEROLE NOCREATEDB LOGIN NOREPLICATION RESOURCE QUEUE pg_default RESOURCE GROUP loads;
ALTER ROLE analyst SET statement_mem TO '250MB';
ALTER ROLE etl SET gp_autostats_mode_in_functions TO 'on_no_stats';

GRANT readers TO analyst GRANTED BY gpadmin;

CREATE DATABASE orchard WITH TEMPLATE = template0 OWNER = gpadmin;
ALTER DATABASE orchard SET gp_default_storage_options TO 'appendonly=true,blocksize=32768,compresstype=none,checksum=true,orientation=row';

\connect orchard

SET gp_default_storage_options = '';
SET statement_timeout = 0;
SET lock_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;

CREATE SCHEMA mart;
ALTER SCHEMA mart OWNER TO etl;
CREATE SCHEMA stage;
ALTER SCHEMA stage OWNER TO etl;

CREATE EXTENSION IF NOT EXISTS plpgsql WITH SCHEMA pg_catalog;
COMMENT ON EXTENSION plpgsql IS 'PL/pgSQL procedural language';

CREATE FUNCTION public.read_from_s3() RETURNS integer
    LANGUAGE c STABLE NO SQL
    AS '$libdir/gps3ext.so', 's3_import';
ALTER FUNCTION public.read_from_s3() OWNER TO gpadmin;

CREATE TRUSTED PROTOCOL s3 ( readfunc = 'read_from_s3');
ALTER PROTOCOL s3 OWNER TO gpadmin;

CREATE FUNCTION stage.note(night date, step text, outcome text) RETURNS void
    LANGUAGE sql CONTAINS SQL
    AS $$ INSERT INTO stage.journal (night, step, outcome) VALUES (night, step, outcome) $$;
ALTER FUNCTION stage.note(night date, step text, outcome text) OWNER TO etl;

CREATE FUNCTION stage.merge_growers(night date) RETURNS integer
    LANGUAGE plpgsql NO SQL
    AS $$
DECLARE
    versions integer;
BEGIN
    CREATE TEMP TABLE incoming ON COMMIT DROP AS SELECT * FROM stage.growers_feed DISTRIBUTED BY (grower_id);
    UPDATE mart.growers g SET valid_to = night
    FROM incoming i
    WHERE g.grower_id = i.grower_id AND g.valid_to = 'infinity' AND g.region IS DISTINCT FROM i.region;
    INSERT INTO mart.growers (grower_id, region, valid_from)
    SELECT grower_id, region, night FROM incoming i
    WHERE NOT EXISTS (SELECT 1 FROM mart.growers g WHERE g.grower_id = i.grower_id AND g.valid_to = 'infinity');
    GET DIAGNOSTICS versions = ROW_COUNT;
    RETURN versions;
END
$$;
ALTER FUNCTION stage.merge_growers(night date) OWNER TO etl;

CREATE FUNCTION stage.nightly(night date) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER NO SQL EXECUTE ON MASTER
    SET optimizer TO 'off'
    AS $$
DECLARE
    label text := 'd' || to_char(night, 'YYYYMMDD');
    versions integer;
    loaded bigint;
    rejected bigint;
BEGIN
    versions := stage.merge_growers(night);
    PERFORM stage.note(night, 'growers', versions || ' new versions');

    CREATE TABLE stage.swap (LIKE mart.deliveries INCLUDING CONSTRAINTS)
    WITH (appendonly=true, orientation=column) DISTRIBUTED BY (delivery_id);
    INSERT INTO stage.swap SELECT delivery_id, grower_id, night, kilos FROM stage.deliveries_feed;
    GET DIAGNOSTICS loaded = ROW_COUNT;
    SELECT count(*) INTO rejected FROM gp_read_error_log('stage.deliveries_feed');
    PERFORM gp_truncate_error_log('stage.deliveries_feed');
    EXECUTE format('ALTER TABLE mart.deliveries SPLIT DEFAULT PARTITION START (%L) END (%L) INTO (PARTITION %I, DEFAULT PARTITION)',
                   night, night + 1, label);
    EXECUTE format('ALTER TABLE mart.deliveries EXCHANGE PARTITION %I WITH TABLE stage.swap', label);
    DROP TABLE stage.swap;
    PERFORM stage.note(night, 'deliveries', format('%s loaded, %s rejected', loaded, rejected));

    -- Bad prices must not hold up the night's deliveries.
    BEGIN
        DELETE FROM mart.prices;
        INSERT INTO mart.prices SELECT * FROM stage.prices_feed;
    EXCEPTION WHEN check_violation THEN
        PERFORM stage.note(night, 'prices', 'failed with ' || SQLSTATE);
    END;

    REFRESH MATERIALIZED VIEW mart.by_region;
    ANALYZE mart.deliveries;
    RETURN loaded;
END
$$;
ALTER FUNCTION stage.nightly(night date) OWNER TO etl;

SET default_tablespace = '';
SET default_with_oids = false;

CREATE TABLE mart.deliveries (
    delivery_id bigint NOT NULL ENCODING (compresstype=zlib,compresslevel=5,blocksize=32768),
    grower_id integer ENCODING (compresstype=rle_type,compresslevel=1,blocksize=32768),
    day date ENCODING (compresstype=rle_type,compresslevel=1,blocksize=32768),
    kilos numeric(9,1) ENCODING (compresstype=zlib,compresslevel=5,blocksize=32768),
    CONSTRAINT deliveries_kilos_check CHECK ((kilos > (0)::numeric))
)
WITH (appendonly='true', orientation='column')
 DISTRIBUTED BY (delivery_id) PARTITION BY RANGE(day)
          (
          START ('2024-07-01'::date) END ('2024-08-01'::date) EVERY ('1 mon'::interval) WITH (tablename='deliveries_1_prt_2', appendonly='true', orientation='column' )
                    COLUMN delivery_id ENCODING (compresstype=zlib, compresslevel=5, blocksize=32768)
                    COLUMN kilos ENCODING (compresstype=zlib, compresslevel=5, blocksize=32768),
          START ('2024-08-01'::date) END ('2024-09-01'::date) EVERY ('1 mon'::interval) WITH (tablename='deliveries_1_prt_3', appendonly='true', orientation='column' ),
          DEFAULT PARTITION later  WITH (tablename='deliveries_1_prt_later', appendonly='true', orientation='column' )
          );
ALTER TABLE mart.deliveries OWNER TO etl;

CREATE TABLE mart.growers (
    version_id integer NOT NULL,
    grower_id integer NOT NULL,
    region character varying(20),
    valid_from date NOT NULL,
    valid_to date DEFAULT 'infinity'::date NOT NULL
)
 DISTRIBUTED BY (grower_id);
ALTER TABLE mart.growers OWNER TO etl;

CREATE SEQUENCE mart.growers_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER TABLE mart.growers_version_id_seq OWNER TO etl;
ALTER SEQUENCE mart.growers_version_id_seq OWNED BY mart.growers.version_id;

CREATE TABLE mart.prices (
    region character varying(20),
    per_kilo numeric(6,2),
    CONSTRAINT prices_per_kilo_check CHECK ((per_kilo > (0)::numeric))
)
 DISTRIBUTED REPLICATED;
ALTER TABLE mart.prices OWNER TO etl;

CREATE MATERIALIZED VIEW mart.by_region AS
 SELECT g.region,
    sum(d.kilos) AS kilos,
    sum((d.kilos * p.per_kilo)) AS worth
   FROM ((mart.deliveries d
     JOIN mart.growers g ON ((((g.grower_id = d.grower_id) AND (d.day >= g.valid_from)) AND (d.day < g.valid_to))))
     JOIN mart.prices p ON (((p.region)::text = (g.region)::text)))
  GROUP BY g.region
  WITH NO DATA
 DISTRIBUTED BY (region);
ALTER TABLE mart.by_region OWNER TO etl;

CREATE EXTERNAL TABLE stage.deliveries_feed (
    delivery_id bigint,
    grower_id integer,
    kilos numeric(9,1)
) LOCATION (
    'gpfdist://etl.example:8081/deliveries*.csv'
) ON ALL
FORMAT 'csv' (delimiter E',' null E'' escape E'"' quote E'"' header)
ENCODING 'UTF8'
LOG ERRORS SEGMENT REJECT LIMIT 10 ROWS;
ALTER EXTERNAL TABLE stage.deliveries_feed OWNER TO etl;

CREATE EXTERNAL TABLE stage.growers_feed (
    grower_id integer,
    region character varying(20)
) LOCATION (
    's3://s3.example/warehouse/growers/ config=/etc/s3.conf'
) ON ALL
FORMAT 'text' (delimiter E'|' null E'\\N' escape E'\\')
ENCODING 'UTF8'
SEGMENT REJECT LIMIT 5 ROWS;
ALTER EXTERNAL TABLE stage.growers_feed OWNER TO etl;

CREATE TABLE stage.journal (
    night date,
    step text,
    outcome text
)
WITH (appendonly='true', compresstype=zlib, compresslevel='1')
 DISTRIBUTED RANDOMLY;
ALTER TABLE stage.journal OWNER TO etl;

CREATE EXTERNAL TABLE stage.prices_feed (
    region character varying(20),
    per_kilo numeric(6,2)
) LOCATION (
    'gpfdist://etl.example:8081/prices.csv'
) ON ALL
FORMAT 'csv' (delimiter E',' null E'' escape E'"' quote E'"')
ENCODING 'UTF8';
ALTER EXTERNAL TABLE stage.prices_feed OWNER TO etl;

ALTER TABLE ONLY mart.growers ALTER COLUMN version_id SET DEFAULT nextval('mart.growers_version_id_seq'::regclass);

COPY mart.deliveries (delivery_id, grower_id, day, kilos) FROM stdin;
1	1	2024-07-15	100.0
2	2	2024-08-31	50.0
\.

COPY mart.growers (version_id, grower_id, region, valid_from, valid_to) FROM stdin;
1	1	Kent	2024-01-01	infinity
2	2	Vale	2024-01-01	infinity
\.

SELECT pg_catalog.setval('mart.growers_version_id_seq', 2, true);

COPY mart.prices (region, per_kilo) FROM stdin;
Kent	1.00
Vale	1.00
\.

COPY stage.journal (night, step, outcome) FROM stdin;
\.

ALTER TABLE ONLY mart.growers
    ADD CONSTRAINT growers_pkey PRIMARY KEY (grower_id, valid_from);

CREATE INDEX deliveries_grower ON mart.deliveries USING bitmap (grower_id);

REFRESH MATERIALIZED VIEW mart.by_region;

REVOKE ALL ON SCHEMA mart FROM PUBLIC;
REVOKE ALL ON SCHEMA mart FROM etl;
GRANT ALL ON SCHEMA mart TO etl;
GRANT USAGE ON SCHEMA mart TO readers;

GRANT USAGE ON SCHEMA stage TO scheduler;

REVOKE ALL ON PROTOCOL s3 FROM PUBLIC;
GRANT ALL ON PROTOCOL s3 TO etl;

REVOKE ALL ON TABLE mart.by_region FROM PUBLIC;
GRANT SELECT ON TABLE mart.by_region TO readers;
