// Decides who may log in. The host trusts whoever the coordinator lets through.
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { TLSSocket } from "node:tls";
import { SqlError, SQLSTATE } from "../../../proto/errors.ts";
import { fatal } from "../../../postgres/wire/reports.ts";
import { rolesOfMember } from "../../data/catalog/roles.ts";
import type { Sessions } from "../session/sessions.ts";
import type { Channel } from "../wire/channel.ts";
import type { Doorkeeper, Login } from "../wire/login.ts";
import { checkWithLdap } from "./ldap.ts";
import { findRule } from "./match.ts";
import { askForPassword, checkWithHost } from "./passwords.ts";
import { parseRules, type Rule } from "./rules.ts";
import { Throttle } from "./throttle.ts";
import { checkCertificate, shakeHands, tlsServer, type TlsFiles } from "./tls.ts";

/** Without a file of rules, all clients need a password or none does. */
export type LoginOptions = Readonly<{ requirePassword: boolean; hba?: string; tls?: TlsFiles }>;

export class Logins implements Doorkeeper {
  readonly #options: LoginOptions;
  readonly #sessions: Sessions;
  readonly #throttle = new Throttle();
  #text?: string;
  #rules: readonly Rule[] = [];
  /** Why the file as it is now is not in force. */
  #fault?: string;

  private constructor(options: LoginOptions, sessions: Sessions) {
    this.#options = options;
    this.#sessions = sessions;
  }

  static async open(options: LoginOptions, sessions: Sessions): Promise<Logins> {
    if (options.tls) await tlsServer(options.tls);
    const logins = new Logins(options, sessions);
    await logins.#load();
    sessions.answer("login rules", () => logins.#describe());
    return logins;
  }

  async prepareTls(): ReturnType<Doorkeeper["prepareTls"]> {
    const server = this.#options.tls && (await tlsServer(this.#options.tls));
    return server && ((socket) => shakeHands(server, socket));
  }

  async check(channel: Channel, address: string, { user, database }: Login): Promise<string> {
    await this.#reload();
    const isEncrypted = channel.socket instanceof TLSSocket;
    const roles = (): Promise<string[]> =>
      this.#sessions.withSession("postgres", (system) => rolesOfMember(system, user));
    const rule = await findRule(this.#rules, { address, isEncrypted, user, database, roles });
    if (!rule || rule.method === "reject") {
      const who = `host "${address}", user "${user}", database "${database}", ${isEncrypted ? "SSL" : "no"} encryption`;
      const message = `${rule ? "pg_hba.conf rejects connection" : "no pg_hba.conf entry"} for ${who}`;
      throw fatal(SQLSTATE.invalidAuthorizationSpecification, message);
    }
    if (rule.method === "trust" && !rule.certificate) return rule.method;

    const [proof] = await Promise.allSettled([this.#prove(channel, rule, user)]);
    // A client that hangs up when it is asked for a password has guessed nothing.
    if (proof.status === "rejected" && !String(proof.reason.code).startsWith("28")) throw proof.reason;
    const wait = this.#throttle.wait(`${address} ${user}`, proof.status === "fulfilled");
    if (wait === undefined) {
      throw fatal(SQLSTATE.invalidAuthorizationSpecification, `too many failed logins for user "${user}": try later`);
    }
    if (wait > 0) await sleep(wait);
    if (proof.status === "rejected") throw proof.reason;
    for (const message of proof.value) void channel.write(message);
    return rule.method;
  }

  /** Gives the messages that end the exchange. */
  async #prove(channel: Channel, rule: Rule, user: string): Promise<Buffer[]> {
    const { method, certificate, ldap } = rule;
    const attempt = async (what: string, check: () => unknown): Promise<void> => {
      try {
        await check();
      } catch (cause) {
        const message = `${what} authentication failed for user "${user}"`;
        throw Object.assign(new SqlError(SQLSTATE.invalidAuthorizationSpecification, message), { cause });
      }
    };
    if (certificate) await attempt("certificate", () => checkCertificate(channel.socket, rule, user));
    if (ldap) {
      const password = await askForPassword(channel);
      await attempt("LDAP", () => checkWithLdap(ldap, user, password));
    }
    if (method !== "md5" && method !== "scram-sha-256" && method !== "password") return [];
    return checkWithHost(channel, this.#sessions.host.connect(), method, user);
  }

  async #load(): Promise<void> {
    const { hba, requirePassword } = this.#options;
    try {
      const text = hba ? await readFile(hba, "utf8") : `host all all all ${requirePassword ? "md5" : "trust"}`;
      if (text !== this.#text) [this.#rules, this.#text] = [this.#parse(text), text];
      this.#fault = undefined;
    } catch (cause) {
      throw new Error(`cannot use the login rules in "${hba}": ${(cause as Error).message}`, { cause });
    }
  }

  #parse(text: string): Rule[] {
    const { tls } = this.#options;
    const rules = parseRules(text);
    for (const { line, type, certificate } of rules) {
      if (type === "hostssl" && !tls) throw new Error(`line ${line}: "hostssl" needs --tls-cert and --tls-key`);
      if (certificate && !tls?.clientCaFile) throw new Error(`line ${line}: certificates need --tls-client-ca`);
    }
    return rules;
  }

  /** A file with a fault leaves the earlier rules in force. */
  async #reload(): Promise<void> {
    await this.#load().catch(({ message }: Error) => {
      if (message !== this.#fault) this.#sessions.log.error(`${message}; the earlier rules stay in force`);
      this.#fault = message;
    });
  }

  /** The rows of `pg_hba_file_rules`. */
  async #describe(): Promise<object[]> {
    await this.#reload();
    const rows = this.#rules.map(({ line, type, databases, roles, address, method, options }, index) => ({
      ...{ rule_number: index + 1, file_name: this.#options.hba, line_number: line, type },
      ...{ database: databases.map(({ text }) => text), user_name: roles.map(({ text }) => text) },
      ...{ address: address.text, auth_method: method },
      options: Object.entries(options).map(([name, value]) => `${name}=${name === "ldapbindpasswd" ? "***" : value}`),
    }));
    return this.#fault ? [...rows, { file_name: this.#options.hba, error: this.#fault }] : rows;
  }
}
