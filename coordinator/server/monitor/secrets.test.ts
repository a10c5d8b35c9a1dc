import { expect, test } from "vitest";
import { maskMessage, maskStatement } from "./secrets.ts";

test.each([
  "CREATE ROLE a PASSWORD 'hunter2'",
  "alter user a encrypted password /* hunter2 */ E'it\\'s hunter2' -- hunter2",
  "ALTER ROLE a PASSWORD 'one'\n'hunter2'",
  "ALTER ROLE a PASSWORD $p$my password is hunter2$p$",
  "ALTER ROLE a PASSWORD U&'hunter2'",
  "ALTER ROLE a PASSWORD hunter2",
  'ALTER ROLE a PASSWORD "hunter2"',
  "ALTER ROLE a PASSWORD 'it's-hunter2'",
  "ALTER ROLE a PASSWORD 'hunter2",
  "DO $$ DECLARE p text := 'hunter2'; BEGIN EXECUTE format('ALTER ROLE a PASSWORD %L', p); END $$",
  "DO 'BEGIN ALTER ROLE a PASSWORD ''hunter2''; END'",
  "CREATE USER MAPPING FOR a SERVER s OPTIONS (anything 'hunter2')",
  "CREATE SUBSCRIPTION s CONNECTION 'postgresql://a:hunter2@h/d' PUBLICATION p",
  "ALTER SUBSCRIPTION s CONNECTION 'host=h password=hunter2'",
  "SELECT dblink_connect('postgresql://a:hunter2@h/d')",
  "ALTER SERVER s OPTIONS (SET secret_access_key 'hunter2')",
  "CREATE EXTERNAL TABLE t (a int) LOCATION ('pxf://t?PROFILE=jdbc&PASS=hunter2') FORMAT 'CSV'",
  "COPY t FROM PROGRAM 'PGPASSWORD=hunter2 psql'",
  "SELECT pgp_sym_decrypt(card, 'hunter2') FROM cards",
])("masks %s", (sql) => {
  expect(maskStatement(sql)).not.toContain("hunter2");
  expect(maskStatement(sql)).toContain(sql.split(" ")[0]);
});

test("keeps what says who got which rights, and other statements whole", () => {
  expect(maskStatement("DO $$ BEGIN CREATE ROLE a PASSWORD 'x' SUPERUSER; END $$")).toBe(
    "DO $$ BEGIN CREATE ROLE a PASSWORD '***' SUPERUSER; END $$",
  );
  const plain = "SELECT 'a' /* why */ FROM t WHERE key = 'http://b:80/c'";
  expect(maskStatement(plain)).toBe(plain);
  expect(maskMessage('syntax error at or near ""hunter2""')).toBe('syntax error at or near "***"');
});
