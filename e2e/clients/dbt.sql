-- The shapes of statement that dbt's PostgreSQL adapter sends. MODELS stands for a schema's name.
create schema if not exists "MODELS";
select count(*) from pg_namespace where nspname = 'MODELS';

-- A seed.
create table "MODELS"."payments" ("id" integer, "method" text, "amount" integer, "updated_at" timestamp);
insert into "MODELS"."payments" ("id", "method", "amount", "updated_at") values
  (1, 'card', 10, '2024-01-01'), (2, 'cash', 20, '2024-01-01'), (3, 'card', 30, '2024-01-02');

-- A table model, built aside and swapped in, with a view on it.
create table "MODELS"."totals" as (select 'stale' as method);
create view "MODELS"."report" as (select * from "MODELS"."totals");
BEGIN;
/* {"app": "dbt", "node_id": "model.shop.totals"} */
create table "MODELS"."totals__dbt_tmp" as (
  select method, sum(amount) as amount from "MODELS"."payments" group by 1
);
alter table "MODELS"."totals" rename to "totals__dbt_backup";
alter table "MODELS"."totals__dbt_tmp" rename to "totals";
comment on table "MODELS"."totals" is $dbt_comment_literal_block$By method$dbt_comment_literal_block$;
create index if not exists "totals_by_method" on "MODELS"."totals" (method);
COMMIT;

-- The relation cache.
select tablename as name, 'table' as type from pg_tables where schemaname ilike 'MODELS'
union all select viewname, 'view' from pg_views where schemaname ilike 'MODELS'
union all select matviewname, 'materialized_view' from pg_matviews where schemaname ilike 'MODELS';
select distinct dependent.relname, referenced.relname
from pg_class dependent
join pg_namespace on pg_namespace.oid = dependent.relnamespace and nspname = 'MODELS'
join pg_rewrite on ev_class = dependent.oid
join pg_depend on objid = pg_rewrite.oid and classid = 'pg_rewrite'::regclass
join pg_class referenced on referenced.oid = refobjid and referenced.oid != dependent.oid;
drop table if exists "MODELS"."totals__dbt_backup" cascade;

-- An incremental model.
create temporary table "totals__dbt_tmp101500" as (select 'card'::text as method, 45::bigint as amount);
BEGIN;
select column_name, data_type, character_maximum_length, numeric_precision, numeric_scale
from information_schema.columns where table_name = 'totals__dbt_tmp101500' and table_schema = pg_my_temp_schema()::regnamespace::text
order by ordinal_position;
delete from "MODELS"."totals" as DBT_INTERNAL_DEST
where (method) in (select distinct method from "totals__dbt_tmp101500" as DBT_INTERNAL_SOURCE);
insert into "MODELS"."totals" ("method", "amount") (select "method", "amount" from "totals__dbt_tmp101500");
COMMIT;
select * from "MODELS"."totals";

-- A snapshot, taken twice.
create table "MODELS"."history" as (
  select *, md5(coalesce(cast(id as varchar), '') || '|' || coalesce(cast(updated_at as varchar), '')) as dbt_scd_id,
    updated_at as dbt_valid_from, nullif(updated_at, updated_at) as dbt_valid_to
  from "MODELS"."payments"
);
update "MODELS"."payments" set amount = 25, updated_at = '2024-01-03' where id = 2;
BEGIN;
create temporary table "history__dbt_tmp" as (
  with changed as (
    select source.*, old.dbt_scd_id from "MODELS"."payments" source
    left outer join "MODELS"."history" old on old.id = source.id and old.dbt_valid_to is null
    where old.id is null or old.dbt_valid_from < source.updated_at
  )
  select 'insert' as dbt_change_type, id, method, amount, updated_at, md5(id || '|' || updated_at) as dbt_scd_id from changed
  union all select 'update', * from changed
);
update "MODELS"."history" set dbt_valid_to = DBT_INTERNAL_SOURCE.updated_at
from "history__dbt_tmp" as DBT_INTERNAL_SOURCE
where DBT_INTERNAL_SOURCE.dbt_scd_id::text = "MODELS"."history".dbt_scd_id::text
  and DBT_INTERNAL_SOURCE.dbt_change_type::text in ('update'::text, 'delete'::text)
  and "MODELS"."history".dbt_valid_to is null;
insert into "MODELS"."history" select id, method, amount, updated_at, dbt_scd_id, updated_at
from "history__dbt_tmp" where dbt_change_type::text = 'insert'::text;
COMMIT;
select * from "MODELS"."history";

-- A test, and the catalog for the documentation.
select count(*) as failures, count(*) != 0 as should_error
from (select id from "MODELS"."history" where id is not null group by id having count(*) > 1) dbt_internal_test;
select relname, relkind, description, attname, format_type(atttypid, atttypmod), pg_get_userbyid(relowner)
from pg_namespace join pg_class on relnamespace = pg_namespace.oid
join pg_attribute on attrelid = pg_class.oid and attnum > 0 and not attisdropped
left outer join pg_description on objoid = pg_class.oid and objsubid = 0
where nspname = 'MODELS' and relkind in ('r', 'v', 'f', 'p', 'm') order by relname, attnum;
