import { dashboard, graph, rate, series } from "./builders.ts";

const bySubscription = (metric: string): Record<string, string> => ({
  "{{database}} {{subscription}}": `max by (database, subscription) (${series(metric)})`,
});

export const writes = dashboard("writes", "Writes and subscriptions", [
  graph("Write buffer", "Changes that wait for a flush. Writers wait when a database has 100,000.", "short", {
    entries: `sum(${series("damson_write_buffer_entries")})`,
  }),
  graph("Flushed rows", "Rows that went from the buffer to the segments.", "rowsps", { rows: rate("damson_flushed_rows_total") }),
  graph("Subscription lag", "Age of the oldest change that is not applied.", "s", bySubscription("damson_subscription_lag_seconds")),
  graph("Stopped subscriptions", "1 while an error stops it. pg_stat_subscription has the error.", "short", bySubscription("damson_subscription_stopped")),
]);
