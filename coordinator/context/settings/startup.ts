import { hostName } from "./definitions.ts";
import { canonicalValue, ownSetting } from "./values.ts";

/** A client's start-up parameters, with Damson's settings checked and under their names on the host. */
export function hostParameters(parameters: ReadonlyMap<string, string>): Map<string, string> {
  return new Map(
    [...parameters].map(([name, value]) => {
      const own = ownSetting(name);
      if (own) return [hostName(own), canonicalValue(own, value)];
      return [name, name === "options" ? hostOptions(value) : value];
    }),
  );
}

/** `options` holds words such as `-c name=value` and `--name=value`, in which a backslash escapes a blank. */
function hostOptions(options: string): string {
  return options.replace(/(?:\\.|\S)+/gs, (word) => {
    const [, flag, name, escaped] = /^(-c|--|)([\w-]+)=(.*)$/s.exec(word) ?? [];
    const own = ownSetting(name?.replaceAll("-", "_"));
    if (!own) return word;
    const value = canonicalValue(own, escaped.replace(/\\(.)/gs, "$1"));
    return `${flag}${hostName(own)}=${value.replace(/[\s\\]/g, "\\$&")}`;
  });
}
