CREATE FUNCTION net(amount numeric, discount numeric) RETURNS numeric LANGUAGE sql IMMUTABLE PARALLEL SAFE
  AS 'SELECT amount - coalesce(discount, 0)';

CREATE FUNCTION site_of(url text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
  AS $$ SELECT split_part(url, '/', 3) $$;

CREATE FUNCTION fiscal_quarter(day date) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE shifted date := day + interval '3 months';
BEGIN
  RETURN 'FY' || extract(year FROM shifted) || '-Q' || extract(quarter FROM shifted);
END $$;

CREATE FUNCTION check_digit(id bigint) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  IF id % 2 = 0 THEN RETURN (id / 7) % 10; END IF;
  RETURN (id / 3) % 10;
END $$;
