-- events by day
SELECT date_trunc('day', happened) AS day, count(*) FROM events GROUP BY 1 ORDER BY 1;

-- monthly active users
SELECT to_char(happened, 'YYYY-MM') AS month, count(DISTINCT user_id) FROM events GROUP BY 1 ORDER BY 1;

-- funnel
SELECT count(*) FILTER (WHERE viewed), count(*) FILTER (WHERE viewed AND carted), count(*) FILTER (WHERE carted AND bought)
FROM (SELECT bool_or(kind = 'view') AS viewed, bool_or(kind = 'cart') AS carted, bool_or(kind = 'purchase') AS bought
      FROM events GROUP BY user_id) steps;

-- retention by cohort
SELECT date_trunc('quarter', u.signed_up::timestamp) AS cohort, extract(month FROM e.happened) AS month, count(DISTINCT e.user_id)
FROM events e JOIN users u ON u.id = e.user_id GROUP BY 1, 2 ORDER BY 1, 2;

-- sessions from gaps
SELECT count(*) FILTER (WHERE gap IS NULL OR gap > interval '7 days')
FROM (SELECT happened - lag(happened) OVER (PARTITION BY user_id ORDER BY happened) AS gap FROM events) gaps;

-- last event of each user
SELECT kind, count(*) FROM (SELECT DISTINCT ON (user_id) kind FROM events ORDER BY user_id, happened DESC, id) latest
GROUP BY 1 ORDER BY 1;

-- top pages
SELECT split_part(url, '?', 1) AS page, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- sources by pattern
SELECT substring(url FROM 'utm_source=([a-z]+)') AS source, count(*) FROM events GROUP BY 1 ORDER BY 1;

-- search in urls
SELECT count(*) FROM events WHERE url ILIKE '%/Articles/12%';

-- array membership
SELECT kind, count(*) FROM events WHERE 'app' = ANY (tags) GROUP BY 1 ORDER BY 1;

-- array elements
SELECT tag, count(*) FROM events, unnest(tags) AS tags (tag) GROUP BY 1 ORDER BY 1;

-- json three fields
SELECT properties ->> 'browser', properties -> 'device' ->> 'os', avg((properties ->> 'duration')::int)
FROM events GROUP BY 1, 2 ORDER BY 1, 2;

-- json filter
SELECT kind, count(*) FROM events WHERE properties ->> 'browser' = 'Firefox' GROUP BY 1 ORDER BY 1;

-- json path of keys
SELECT properties #>> '{device,os}' AS os, count(*) FROM events WHERE (properties #>> '{device,mobile}')::boolean
GROUP BY 1 ORDER BY 1;

-- json containment
SELECT count(*) FROM events WHERE properties @> '{"browser": "Safari", "device": {"os": "iOS"}}';

-- json key exists
SELECT properties ->> 'campaign', count(*) FROM events WHERE properties ? 'campaign' GROUP BY 1 ORDER BY 1;

-- json money
SELECT kind, sum((properties ->> 'price')::numeric) FROM events GROUP BY 1 ORDER BY 1;

-- json subscripts
SELECT properties['device']['os'], max(properties['duration']::int) FROM events GROUP BY 1;

-- json path filter
SELECT count(*) FROM events WHERE properties @? '$.duration ? (@ > 25000)';

-- json keys in use
SELECT key, count(*) FROM events, jsonb_each(properties) WHERE kind = 'purchase' GROUP BY 1 ORDER BY 1;

-- json array elements
SELECT item ->> 'sku' AS sku, sum((item ->> 'quantity')::int) FROM payments, jsonb_array_elements(items) item
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- json records
SELECT sku, sum(quantity) FROM payments, jsonb_to_recordset(items) AS item (sku text, quantity int)
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- json joined
SELECT (u.profile ->> 'age')::int / 10 AS decade, count(*) FROM events e JOIN users u ON u.id = e.user_id
WHERE u.profile -> 'interests' ? 'travel' AND e.kind = 'purchase' GROUP BY 1 ORDER BY 1;

-- revenue by month
SELECT date_trunc('month', paid_on::timestamp), currency, sum(amount), count(*) FROM payments WHERE status = 'paid'
GROUP BY 1, 2 ORDER BY 1, 2;

-- converted revenue
SELECT currency, sum((amount - coalesce(discount, 0)) * rate) FROM payments GROUP BY 1 ORDER BY 1;

-- average and spread
SELECT status, round(avg(amount), 2), round(stddev(amount), 2), min(amount), max(amount) FROM payments GROUP BY 1 ORDER BY 1;

-- share of discount
SELECT currency, round(avg(discount / amount), 6) FROM payments WHERE amount > 20 GROUP BY 1 ORDER BY 1;

-- best customers
SELECT u.email, sum(p.amount) AS spent FROM payments p JOIN users u ON u.id = p.user_id GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- running totals
SELECT max(total) FROM (SELECT sum(amount) OVER (PARTITION BY user_id ORDER BY paid_on, id) AS total FROM payments) running;

-- rollup
SELECT u.country, u.plan, sum(p.amount) FROM payments p JOIN users u ON u.id = p.user_id GROUP BY ROLLUP (1, 2) ORDER BY 1, 2;

-- median payment
SELECT currency, percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) FROM payments GROUP BY 1 ORDER BY 1;

-- histogram
SELECT width_bucket(amount, 0, 1000, 20) AS bucket, count(*) FROM payments GROUP BY 1 ORDER BY 1;

-- geometric mean
SELECT currency, round(exp(avg(ln(amount))), 2) FROM payments GROUP BY 1 ORDER BY 1;

-- compound growth
SELECT round(sum(amount * power(rate, 3)), 2) FROM payments;

-- formatted money
SELECT to_char(amount, 'FM9,990.00') AS shown, count(*) FROM payments GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- active subscriptions
SELECT currency, count(*) FROM payments WHERE covers @> date '2024-09-15' GROUP BY 1 ORDER BY 1;

-- text to timestamp
SELECT extract(hour FROM client_time::timestamp) AS hour, count(*) FROM events GROUP BY 1 ORDER BY 1;

-- text to date
SELECT to_date(left(client_time, 10), 'YYYY-MM-DD') AS day, count(*) FROM events GROUP BY 1 ORDER BY 1;

-- local hour of each user
SELECT extract(hour FROM e.happened AT TIME ZONE u.zone) AS hour, count(*) FROM events e JOIN users u ON u.id = e.user_id
GROUP BY 1 ORDER BY 1;

-- hashed identifiers
SELECT count(DISTINCT encode(sha256(convert_to(url, 'UTF8')), 'hex')) FROM events WHERE kind = 'click';

-- sql function of money
SELECT status, sum(net(amount, discount)) FROM payments GROUP BY 1 ORDER BY 1;

-- sql function of text
SELECT site_of(url), count(*) FROM events GROUP BY 1 ORDER BY 1;

-- plpgsql of a date
SELECT fiscal_quarter(happened::date), count(*) FROM events GROUP BY 1 ORDER BY 1;

-- plpgsql of each row
SELECT check_digit(id), count(*) FROM events GROUP BY 1 ORDER BY 1;

-- addresses in a network
SELECT kind, count(*) FROM events WHERE address << inet '10.16.0.0/12' GROUP BY 1 ORDER BY 1;

-- busiest networks
SELECT network(set_masklen(address, 16))::text, count(*) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- collated top ten
SELECT u.name, e.id FROM events e JOIN users u ON u.id = e.user_id ORDER BY u.name, e.id LIMIT 10;

-- collated search
SELECT country, min(name), count(*) FROM users WHERE lower(name) LIKE 'é%' GROUP BY 1 ORDER BY 1;
