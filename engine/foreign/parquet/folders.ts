import { unescape } from "node:querystring";

const NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__";

/** The `name=value` folders in a path, by name in lowercase. */
export function folderValues(file: string): Map<string, string | null> {
  const folders = file.split("/").slice(0, -1);
  return new Map(
    folders.flatMap((folder) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      return name ? [[unescape(name).toLowerCase(), value === NULL_FOLDER ? null : unescape(value)]] : [];
    }),
  );
}
