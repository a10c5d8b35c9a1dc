-- A subscription is a row of the host's own pg_subscription, so psql, pg_dump and ownership work as in PostgreSQL. The
-- host starts no worker for it. These tables hold what the coordinator's workers need beyond that row.

CREATE TABLE pg_damson.subscriptions (
  subscription oid PRIMARY KEY,
  creates_tables boolean NOT NULL DEFAULT false,
  -- Every source transaction that ends at or before it has been applied. Commits with the rows.
  position pg_lsn);

-- Apart from the position, so that changing a password does not wait for a batch. Sealed against pg_read_all_data.
CREATE TABLE pg_damson.subscription_passwords (subscription oid PRIMARY KEY, password text NOT NULL);
ALTER TABLE pg_damson.subscription_passwords ENABLE ROW LEVEL SECURITY;

-- The source table's shape as of the position.
CREATE TABLE pg_damson.subscribed_tables (
  subscription oid, relation oid, shape json NOT NULL, PRIMARY KEY (subscription, relation));

-- An error can quote a row, so only the subscription's owner sees it.
CREATE FUNCTION pg_damson.answer_subscriptions(caller name, json) RETURNS json LANGUAGE sql BEGIN ATOMIC
  SELECT json_agg(CASE WHEN pg_damson.acts_for(caller, subowner) THEN worker ELSE worker - 'error' END)
  FROM jsonb_array_elements(pg_damson.ask('subscriptions')::jsonb) worker
  JOIN pg_subscription ON oid = (worker ->> 'oid')::oid;
END;

CREATE OR REPLACE VIEW pg_stat_subscription AS
SELECT s.oid AS subid, s.subname, CASE WHEN w.state <> 'stopped' THEN 'apply' END AS worker_type,
  NULL::integer AS pid, NULL::integer AS leader_pid, NULL::oid AS relid, received AS received_lsn,
  "sentAt" AS last_msg_send_time, "heardAt" AS last_msg_receipt_time, applied AS latest_end_lsn,
  "appliedAt" AS latest_end_time, CASE WHEN s.subenabled THEN coalesce(state, 'starting') ELSE 'disabled' END AS state,
  "lagSeconds" * interval '1 s' AS lag, error
FROM pg_subscription s
LEFT JOIN json_to_recordset(pg_damson.request('subscriptions')) AS w (
  oid oid, state text, received pg_lsn, "sentAt" timestamptz, "heardAt" timestamptz, applied pg_lsn,
  "appliedAt" timestamptz, "lagSeconds" float8, error text) USING (oid);
