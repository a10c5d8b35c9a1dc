/** Damson's own superuser. It needs no password, so no client may log in as it. */
export const SYSTEM_ROLE = "damson_system";

/** These win over a database's own from the login on. */
export const SYSTEM_SESSION = {
  user: SYSTEM_ROLE,
  application_name: "damson",
  client_encoding: "UTF8",
  search_path: "pg_catalog, pg_temp",
  role: "none",
  local_preload_libraries: "",
  default_transaction_isolation: "read committed",
  default_transaction_read_only: "off",
  standard_conforming_strings: "on",
  statement_timeout: "0",
  lock_timeout: "0",
  transaction_timeout: "0",
  idle_session_timeout: "0",
  idle_in_transaction_session_timeout: "0",
  "plpgsql.extra_errors": "none",
};
