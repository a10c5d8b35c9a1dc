import { expect, test } from "vitest";
import { findRule } from "./match.ts";
import { parseRules } from "./rules.ts";
import { Throttle } from "./throttle.ts";

const ann = {
  address: "10.1.2.3",
  isEncrypted: true,
  database: "sales",
  user: "ann",
  roles: async () => ["ann", "staff"],
};

test.each([
  ["host all all all", {}, true],
  ["hostssl sales ann 10.0.0.0/8", {}, true],
  ["hostssl all all all", { isEncrypted: false }, false],
  ["hostnossl all all all", {}, false],
  ["hostgssenc all all all", {}, false],
  ["host hr, sales bob,+staff 10.1.2.0 255.255.255.0", {}, true],
  ["host all all 10.1.3.0 255.255.255.0", {}, false],
  ['host "all" all all', {}, false],
  ['host all "+staff" all', {}, false],
  ['host "a ""b"" #c" all all', { database: 'a "b" #c' }, true],
  ["host sameuser all all", {}, false],
  ["host samerole all all", { database: "staff" }, true],
  ["host replication all all", { database: "replication" }, false],
  ['host "/^sal.{1,2}$" /^a all', {}, true],
  ["host all all ::/0", {}, false],
  ["host all all 0.0.0.0/0", { address: "fd00::1" }, false],
  ["host all all fd00:: ffff::", { address: "fd00::1" }, true],
  ["host all all samehost", { address: "127.0.0.1" }, true],
  ["host all all samehost", { address: "127.0.0.2" }, false],
  ["host all all samenet", { address: "127.0.0.2" }, true],
])("%s, for %j: %s", async (line, change, applies) => {
  expect((await findRule(parseRules(`${line} trust`), { ...ann, ...change })) !== undefined).toBe(applies);
});

test("reads a file from Windows, with comments, continued lines and rules for Unix sockets", () => {
  const lines = [
    "\ufeff# it's \"ours",
    "local all all peer",
    "",
    "host all \\",
    "\tall all md5 # the rest",
    "host all all ::1/128 reject",
  ];
  expect(parseRules(lines.join("\r\n"))).toMatchObject([
    { line: 4, method: "md5" },
    { line: 6, method: "reject" },
  ]);
});

test.each([
  ["", "no rule"],
  ["h\0o\0s\0t\0", "UTF-16"],
  ["\nhost all all md5", "line 2: the method is missing"],
  ["host all all 10.0.0.1 md5", "needs a mask"],
  ["host all all 10.0.0.0/33 md5", "needs a mask"],
  ["host all all 10.0.0.0 255.0.255.0 md5", "needs a mask"],
  ["host all all 10.0.0 md5", "neither an address"],
  ["host all all all gss", 'method "gss" is not supported'],
  ["include more.conf", 'type "include" is not supported'],
  ["host all @admins all md5", "another file"],
  ["host all /^[[:alpha:]]+$ all reject", "regular expression"],
  ['host "all all all md5', "quote"],
  ["host all all all cert", "hostssl"],
  ["hostssl all all all cert map=people", 'option "map"'],
  ["hostssl all all all cert clientcert=verify-ca", "verify-full"],
  ["host all all all ldap ldapbasedn=o=a", "ldapserver"],
  ["host all all all ldap ldapserver=a ldapbasedn=dc=a,dc=b", 'option "dc"'],
  ["host all all all ldap ldapserver=a ldapprefix=cn= ldapbasedn=o=a", "cannot be used with"],
])("refuses %j", (text, message) => {
  expect(() => parseRules(text)).toThrow(message);
});

test("spaces out the verdicts on one client, a success too, until it has passed", () => {
  const throttle = new Throttle();
  const waits = Array.from({ length: 14 }, () => throttle.wait("ann", false, 0));
  expect(waits).toEqual([0, 0, 0, 250, 750, 1750, 3750, 7750, 12_750, 17_750, 22_750, 27_750, undefined, undefined]);
  expect([throttle.wait("ann", true, 0), throttle.wait("bob", true, 0)]).toEqual([undefined, 0]);
  expect([throttle.wait("ann", true, 60_000), throttle.wait("ann", false, 65_000)]).toEqual([5_000, 0]);
});
