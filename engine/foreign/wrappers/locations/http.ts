import { bodyOf, describeUrl, get, statusError } from "../../io/http.ts";
import { badLocation, requirePinnedServer, toHttpUrl, type Protocol } from "./protocol.ts";

const parse = (location: string): URL => toHttpUrl(location, /^https/i.test(location));

/** One GET for each location. */
export const httpProtocol: Protocol<null> = {
  options: [],
  isParallel: false,

  validate(location, table) {
    const { username, password } = parse(location);
    if (username || password) throw badLocation("it holds credentials", "Put user and password in a user mapping.");
    requirePinnedServer(table, table.userOptions.password ?? table.userOptions.token);
    return ["network"];
  },

  plan: async () => [{ split: null }],

  async *scan(location, _split, { table }, signal) {
    const url = parse(location);
    const { user = "", password, token } = table.userOptions;
    const basic = password === undefined ? undefined : `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;
    const authorization = token === undefined ? basic : `Bearer ${token}`;
    async function* read(): AsyncGenerator<Buffer> {
      const response = await get(url, { headers: authorization ? { authorization } : {}, signal });
      if (response.statusCode !== 200) throw statusError(response, url);
      yield* bodyOf(response, url, signal);
    }
    yield { file: describeUrl(url), relativePath: "", read };
  },
};
