-- The host's own pg_hba.conf says nothing about clients. Only superusers may read this view.
CREATE OR REPLACE VIEW pg_hba_file_rules AS
SELECT * FROM json_to_recordset(pg_damson.ask('login rules')) AS rules (
  rule_number integer, file_name text, line_number integer, type text, database text[], user_name text[], address text,
  netmask text, auth_method text, options text[], error text);
