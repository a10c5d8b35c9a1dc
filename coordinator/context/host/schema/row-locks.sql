-- Locks on rows and keys, and the marks that tell a writer what has changed since its snapshot.

-- No tuple here is ever visible: a locker inserts one and deletes it at once. Until its transaction or savepoint ends,
-- an insertion that overlaps it still waits for it, so waits, timeouts and deadlocks are the host's own.
CREATE UNLOGGED TABLE pg_damson.row_locks (
  id int8range NOT NULL,
  relation int8range NOT NULL,
  span int4range NOT NULL,
  EXCLUDE USING gist (id WITH &&, relation WITH &&, span WITH &&)
) WITH (vacuum_truncate = off);

-- The last transaction that changed a row, or added or removed a key. Id 0 stands for all of a leaf. A row has a second
-- mark once it is deleted or gets another key. Marks go when every snapshot shows them.
CREATE UNLOGGED TABLE pg_damson.row_marks (
  relation oid,
  id bigint,
  is_removal boolean,
  changed_by xid8 NOT NULL,
  -- To another partition.
  has_moved boolean NOT NULL,
  PRIMARY KEY (relation, id, is_removal)
) WITH (vacuum_truncate = off);

ALTER TABLE pg_damson.row_locks ENABLE ROW LEVEL SECURITY;
ALTER TABLE pg_damson.row_marks ENABLE ROW LEVEL SECURITY;

-- `strength` counts from 1, FOR KEY SHARE, to 4, FOR UPDATE. `place` groups the claims of one row of a join.
CREATE TYPE pg_damson.claim AS (leaf oid, id bigint, strength int, moves boolean, place int);

-- Locks of leaves are advisory locks, whose queue is fair. Those who lock rows share them, and a large write does not.
CREATE FUNCTION pg_damson.leaf_locks() RETURNS int LANGUAGE sql IMMUTABLE RETURN -1684106611;

CREATE FUNCTION pg_damson.lock_leaves(leaves oid[], is_exclusive boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM CASE WHEN is_exclusive THEN pg_advisory_xact_lock(pg_damson.leaf_locks(), leaf::int)
               ELSE pg_advisory_xact_lock_shared(pg_damson.leaf_locks(), leaf::int) END
  FROM (SELECT DISTINCT unnest(leaves) ORDER BY 1) sorted (leaf);
END $$;

-- Spans overlap just where PostgreSQL's strengths conflict. Those who share take a point each, by process id.
CREATE FUNCTION pg_damson.take_locks(claims pg_damson.claim[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
  half CONSTANT int := 1 << 29;
  own int := pg_backend_pid();
  taken tid[];
BEGIN
  PERFORM pg_damson.lock_leaves(ARRAY(SELECT leaf FROM unnest(claims)), false);
  WITH inserted AS (
    INSERT INTO pg_damson.row_locks
    SELECT int8range(id, id, '[]'), int8range(leaf::bigint, leaf::bigint, '[]'), CASE strength
      WHEN 1 THEN int4range(own, own + 1) WHEN 2 THEN int4range(half + own, half + own + 1)
      WHEN 3 THEN int4range(half, 2 * half) ELSE int4range(0, 2 * half) END
    FROM unnest(claims) ORDER BY place, leaf, id, strength DESC
    ON CONFLICT DO NOTHING RETURNING ctid
  ) SELECT array_agg(ctid) INTO taken FROM inserted;
  DELETE FROM pg_damson.row_locks WHERE ctid = ANY (taken);
END $$;

CREATE FUNCTION pg_damson.await_locks(claims pg_damson.claim[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_damson.take_locks(claims);
  RAISE SQLSTATE 'DQ001';
EXCEPTION WHEN SQLSTATE 'DQ001' THEN
END $$;

-- The places whose claims were granted at once, up to `wanted` of them.
CREATE FUNCTION pg_damson.try_locks(claims pg_damson.claim[], wanted bigint) RETURNS SETOF int LANGUAGE plpgsql
SET lock_timeout = '1ms' AS $$
DECLARE
  joined record;
BEGIN
  FOR joined IN SELECT c.place, array_agg(c) AS own FROM unnest(claims) c GROUP BY 1 ORDER BY 1 LOOP
    EXIT WHEN wanted <= 0;
    CONTINUE WHEN NOT (SELECT bool_and(pg_try_advisory_xact_lock_shared(pg_damson.leaf_locks(), leaf::int)) FROM unnest(joined.own));
    BEGIN
      PERFORM pg_damson.take_locks(joined.own);
      wanted := wanted - 1;
      RETURN NEXT joined.place;
    EXCEPTION WHEN lock_not_available THEN
    END;
  END LOOP;
END $$;

CREATE FUNCTION pg_damson.keeps_snapshot() RETURNS boolean LANGUAGE sql STABLE
RETURN current_setting('transaction_isolation') IN ('repeatable read', 'serializable');

CREATE FUNCTION pg_damson.is_unseen(changed_by xid8, seen pg_snapshot) RETURNS boolean LANGUAGE sql STABLE
RETURN NOT pg_visible_in_snapshot(changed_by, seen) AND changed_by IS DISTINCT FROM pg_current_xact_id_if_assigned();

-- What others have changed of locked rows since `seen`: NULL, some 'rows', or a whole 'leaf'. A transaction that keeps
-- its snapshot cannot read such a mark, but fails with 40001 when it runs into it. Only a plain insert under
-- REPEATABLE READ hears of it instead, as 'keys', since it may owe another error.
CREATE FUNCTION pg_damson.changes_to(claims pg_damson.claim[], seen pg_snapshot, is_plain_insert boolean)
RETURNS text LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off AS $$
DECLARE
  changed record;
BEGIN
  claims := claims || ARRAY(SELECT DISTINCT (leaf, 0, 4, false, 0)::pg_damson.claim FROM unnest(claims));
  IF pg_damson.keeps_snapshot() THEN
    BEGIN
      INSERT INTO pg_damson.row_marks SELECT leaf, id, strength = 1, '0', false FROM unnest(claims) ORDER BY 1, 2, 3
      ON CONFLICT DO NOTHING;
      RAISE SQLSTATE 'DQ001';
    EXCEPTION
      WHEN SQLSTATE 'DQ001' THEN RETURN NULL;
      WHEN serialization_failure THEN
        IF is_plain_insert AND current_setting('transaction_isolation') = 'repeatable read' THEN RETURN 'keys'; END IF;
        RAISE;
    END;
  END IF;
  SELECT bool_or(m.id = 0) AS is_whole, bool_or(has_moved) AS has_moved INTO changed
  FROM unnest(claims) c JOIN pg_damson.row_marks m ON (m.relation, m.id, m.is_removal) = (c.leaf, c.id, c.strength = 1)
  WHERE pg_damson.is_unseen(changed_by, seen);
  IF changed.has_moved THEN
    RAISE serialization_failure
      USING MESSAGE = 'tuple to be locked was already moved to another partition due to concurrent update';
  END IF;
  RETURN CASE changed.is_whole WHEN true THEN 'leaf' WHEN false THEN 'rows' END;
END $$;

CREATE FUNCTION pg_damson.mark_changes(claims pg_damson.claim[]) RETURNS void LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
  INSERT INTO pg_damson.row_marks
  SELECT leaf, id, is_removal, pg_current_xact_id(), moves IS TRUE
  FROM unnest(claims), unnest('{f,t}'::boolean[]) is_removal WHERE strength = 4 OR NOT is_removal
  ON CONFLICT (relation, id, is_removal) DO UPDATE SET changed_by = excluded.changed_by, has_moved = excluded.has_moved;
END $$;

CREATE FUNCTION pg_damson.read_claims(claims json) RETURNS pg_damson.claim[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(SELECT c FROM json_populate_recordset(NULL::pg_damson.claim, claims) c);
END $$;

-- All that a small write does in the host. If what it claims has changed since `seen`, it only keeps the locks.
CREATE FUNCTION pg_damson.write_rows(claimed json, seen pg_snapshot, is_plain_insert boolean, tables json)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  claims pg_damson.claim[] := pg_damson.read_claims(claimed);
  changes text;
BEGIN
  IF cardinality(claims) > 0 THEN
    PERFORM pg_damson.take_locks(claims);
    changes := pg_damson.changes_to(claims, seen, is_plain_insert);
    IF changes IS NOT NULL THEN RETURN changes; END IF;
    PERFORM pg_damson.mark_changes(claims);
  END IF;
  PERFORM pg_damson.buffer_rows(root, written, entries)
  FROM json_to_recordset(tables) AS t (root oid, written int2[], entries json);
  RETURN NULL;
END $$;
