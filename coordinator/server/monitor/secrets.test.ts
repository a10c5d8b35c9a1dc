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
  "CREATE ROLE a LOGIN PASWORD 'hunter2'",
  "CREATE ROLE a VALID UNTIL '2030-01-01' PASWORD 'hunter2'",
  "ALTER ROLE a 'hunter2'",
  "CREATE USER a IDENTIFIED BY hunter2",
  "DO $$ DECLARE p text := 'hunter2'; BEGIN EXECUTE format('ALTER ROLE a PASSWORD %L', p); END $$",
  "DO 'BEGIN ALTER ROLE a PASSWORD ''hunter2''; END'",
  "CREATE USER MAPPING FOR a SERVER s OPTIONS (anything 'hunter2')",
  "CREATE SUBSCRIPTION s CONNECTION 'postgresql://a:hunter2@h/d' PUBLICATION p",
  "ALTER SUBSCRIPTION s CONNECTION 'host=h password=hunter2'",
  "SELECT dblink_connect('postgresql://a:hunter2@h/d')",
  "ALTER SERVER s OPTIONS (SET secret_access_key 'hunter2')",
  "CREATE EXTERNAL TABLE t (a int) LOCATION ('pxf://t?PROFILE=jdbc&PASS=hunter2') FORMAT 'CSV'",
  "CREATE EXTERNAL TABLE t (a int) LOCATION ('https://h/a.csv?X-Amz-Signature=hunter2') FORMAT 'CSV'",
  "COPY t FROM PROGRAM 'curl -u ann:hunter2 https://h/a.csv'",
  `COPY t FROM PROGRAM 'curl -H "X-Api-Key: hunter2" https://h/a.csv'`,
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
  for (const plain of [
    "SELECT 'a', token::text /* why */ FROM t WHERE key = 'http://b:80/c'",
    "ALTER ROLE a VALID UNTIL '2030-01-01'",
    "ALTER ROLE a SET search_path = 'shop'",
  ]) {
    expect(maskStatement(plain)).toBe(plain);
  }
  expect(maskMessage('syntax error at or near ""hunter2""')).toBe('syntax error at or near "***"');
});
