import { unescape } from "node:querystring";
import type { FileBatch } from "../wrapper.ts";

const NULL_FOLDER = "__HIVE_DEFAULT_PARTITION__";

/** The `name=value` folders above a file, by name in lowercase. */
export function folderValues({ file, relativePath = file }: FileBatch): Map<string, string | null> {
  const folders = relativePath.split("/").slice(0, -1);
  return new Map(
    folders.flatMap((folder) => {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(folder) ?? [];
      return name ? [[unescape(name).toLowerCase(), value === NULL_FOLDER ? null : unescape(value)]] : [];
    }),
  );
}
