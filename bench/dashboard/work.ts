// One wide table of a delivery service's orders, and what its dashboards ask. All three engines read the same SQL.

const pick = (seed: number, count: number): string => `(hash(n, ${seed}) % ${count})::INTEGER`;
/** Low values are far more common than high ones. */
const skewed = (seed: number, count: number): string => `floor(pow(${pick(seed, 1e6)} / 1e6, 3) * ${count})::INTEGER`;
const oneOf = (seed: number, words: string): string =>
  `string_split('${words}', ',')[1 + ${skewed(seed, words.split(",").length)}]`;

type Kind = "int" | "bigint" | "text" | "date" | "timestamp" | "float8";

/** Each column's type, and DuckDB's SQL for its value in row `n` of `rows`. */
export const columnsOf = (rows: number): Readonly<Record<string, readonly [Kind, string]>> => ({
  id: ["bigint", "n"],
  placed_at: ["timestamp", `TIMESTAMP '2024-01-01' + to_seconds(n * 31536000 // ${rows})`],
  placed_on: ["date", `DATE '2024-01-01' + (n * 365 // ${rows})::INTEGER`],
  customer: ["bigint", `${skewed(1, rows / 5)}::BIGINT * 7919`],
  courier: ["int", pick(2, 20_000)],
  shop: ["int", skewed(3, 50_000)],
  city: ["int", skewed(4, 300)],
  country: ["text", oneOf(5, "de,fr,pl,es,it,nl,se,pt,cz,fi")],
  channel: ["text", oneOf(6, "android,ios,web,phone")],
  status: ["text", oneOf(7, "delivered,delivered,late,canceled,refunded")],
  payment: ["text", oneOf(8, "card,wallet,cash,voucher")],
  coupon: ["text", `CASE WHEN ${pick(9, 10)} = 0 THEN 'SAVE' || ${skewed(10, 5_000)} ELSE '' END`],
  search: [
    "text",
    `CASE WHEN ${pick(11, 4)} = 0 THEN ${oneOf(12, "pizza,noodles,salad,curry,bread,soup")} || ' near ' || ${skewed(13, 200_000)} ELSE '' END`,
  ],
  referrer: [
    "text",
    `'https://' || ${oneOf(14, "shop,maps,search,mail,news")} || '.example/' || ${skewed(15, 1e6)} || '/menu'`,
  ],
  items: ["int", `1 + ${skewed(16, 20)}`],
  cents: ["int", `300 + ${skewed(17, 20_000)}`],
  tip: ["int", skewed(18, 900)],
  minutes: ["int", `8 + ${skewed(19, 110)}`],
  distance: ["float8", `${pick(20, 12_000)} / 1000`],
  rating: ["int", `5 - ${skewed(21, 5)}`],
  ...Object.fromEntries(Array.from({ length: 20 }, (_, at) => [`flag${at}`, ["int", skewed(30 + at, 2 + at)]])),
});

const JUNE = "placed_on >= '2024-06-01' AND placed_on < '2024-07-01'";
const top = (keys: string, measures: string, where = "true", order = "n DESC"): string =>
  `SELECT ${keys}, ${measures} FROM orders WHERE ${where} GROUP BY ${keys} ORDER BY ${order}, ${keys} LIMIT 10`;
const by = (key: string, measures: string, where = "true"): string =>
  `SELECT ${key} AS k, ${measures} FROM orders WHERE ${where} GROUP BY 1 ORDER BY 1`;

export const QUERIES: readonly string[] = [
  "SELECT count(*) FROM orders",
  "SELECT count(*) FROM orders WHERE status = 'late'",
  "SELECT sum(cents), avg(tip), max(minutes) FROM orders",
  "SELECT min(placed_on), max(placed_on) FROM orders",
  "SELECT count(DISTINCT customer) FROM orders",
  "SELECT count(DISTINCT search) FROM orders",
  `SELECT ${Array.from({ length: 20 }, (_, at) => `sum(flag${at})`).join(", ")} FROM orders`,
  `SELECT sum(cents), count(*) FROM orders WHERE ${JUNE}`,
  "SELECT count(*) FROM orders WHERE referrer LIKE '%maps%/77%'",
  "SELECT count(*), avg(distance) FROM orders WHERE minutes > 60 AND rating < 3 AND country IN ('de', 'pl')",
  by("status", "count(*)"),
  by("country", "sum(cents), avg(minutes), count(*)"),
  by("placed_on", "count(*), sum(cents)"),
  by("placed_on", "count(DISTINCT customer)", JUNE),
  by("extract(hour FROM placed_at)", "count(*), avg(minutes)"),
  by("date_trunc('hour', placed_at)", "count(*)", "placed_on = '2024-03-09'"),
  by("minutes - minutes % 10", "count(*), avg(rating)"),
  by("channel", "sum(CASE WHEN status = 'canceled' THEN 1 ELSE 0 END), count(*)"),
  by("payment", "count(DISTINCT shop), count(DISTINCT courier)"),
  by("rating", "min(distance), max(distance), avg(length(referrer))"),
  top("city", "count(*) AS n"),
  top("city", "count(DISTINCT customer) AS n, sum(cents)"),
  top("shop", "sum(cents) AS n, avg(rating)"),
  top("shop", "count(*) AS n", `${JUNE} AND country = 'fr'`),
  top("courier", "sum(tip) AS n, max(minutes)", "status <> 'canceled'"),
  top("customer", "count(*) AS n"),
  top("customer, channel", "sum(cents) AS n"),
  top("search", "count(*) AS n", "search <> ''"),
  top("search", "count(DISTINCT customer) AS n", "search LIKE 'curry%'"),
  top("coupon", "count(*) AS n, avg(cents)", "coupon <> ''"),
  top("referrer", "count(*) AS n"),
  top("referrer", "count(*) AS n", `${JUNE} AND channel = 'web'`),
  top("country, channel, payment", "count(*) AS n, sum(items)"),
  top("courier, shop", "count(*) AS n, sum(cents), avg(minutes)"),
  "SELECT city, avg(minutes) AS m FROM orders GROUP BY city HAVING count(*) > 100 ORDER BY m DESC, city LIMIT 20",
  "SELECT id, cents FROM orders ORDER BY cents DESC, id LIMIT 10",
  "SELECT id, search FROM orders WHERE search <> '' ORDER BY placed_at DESC, id LIMIT 25",
  "SELECT * FROM orders WHERE referrer LIKE '%/4242/%' ORDER BY id LIMIT 10",
  "SELECT id, placed_on, cents FROM orders WHERE customer = 7919 * 4000 ORDER BY id",
  "SELECT count(*) FROM (SELECT customer FROM orders GROUP BY customer HAVING sum(cents) > 50000) loyal",
];
