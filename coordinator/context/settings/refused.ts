// PostgreSQL's settings that an administrator would count on, and that would act on the private host alone or on nothing.
import { unsupported } from "../../../proto/errors.ts";

const HINTS: readonly (readonly [names: RegExp, hint: string])[] = [
  [
    /^(logging_collector|syslog_\w+|log_(destination|directory|filename|file_mode|line_prefix|hostname|rotation_\w+|truncate_on_rotation|min_messages|error_verbosity))$/,
    "The log is lines of JSON on standard error, and DAMSON_LOG_LEVEL sets its level.",
  ],
  [
    /^(log_(lock_\w+|temp_files|checkpoints|autovacuum_min_duration|min_duration_sample|\w+_sample_rate|\w+_stats|parameter_max_length)|(auto_explain|pgaudit)\..+)$/,
    "Use log_statement and log_min_duration_statement. gp_query_history has each statement's plan, tables and spill.",
  ],
  [/^pg_stat_statements\./, "pg_stat_statements keeps the 5,000 top-level statements that ran last."],
  [/^(ssl(_\w+)?|listen_addresses|port|unix_socket_\w+)$/, "Use --listen, --port and the --tls flags."],
  [/^((hba|ident)_file|authentication_timeout|krb_\w+|auth_delay\..+)$/, "Use login rules: --hba."],
  [
    /^(archive_(mode|command|library|timeout)|restore_command)$/,
    "The WAL does not hold the tables. Use damson backup.",
  ],
  [/^temp_file_limit$/, "Use --scratch-limit."],
];

const LIBRARY_LISTS = /^(shared|session|local)_preload_libraries$/;
/** Each of these asks for nothing. */
const OFF = /^(off|false|no|-1|)$/i;

export function requireEffect(setting: string, value: string): void {
  const name = setting.toLowerCase();
  if (LIBRARY_LISTS.test(name)) return requireEffectiveLibraries(value);
  const [, hint] = HINTS.find(([names]) => names.test(name)) ?? [];
  if (hint && (name === "ssl" || !OFF.test(value))) throw unsupported(`the setting "${name}"`, { hint });
}

export function requireEffectiveLibraries(list: string): void {
  const [library] = /\b(auto_explain|pgaudit|auth_delay)\b/.exec(list) ?? [];
  if (!library) return;
  throw unsupported(`the library "${library}"`, { hint: HINTS.find(([names]) => names.test(`${library}.any`))![1] });
}
