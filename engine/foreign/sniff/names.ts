const MOST_NAME_BYTES = 63;
const SYSTEM_COLUMN = /^(tableoid|[xc]min|[xc]max|ctid|gp_segment_id)$/;

/**
 * Lowercase, so that they need no quotes, unless that would make two alike. A repeated or missing name gets a number, and
 * that of a system column an underscore.
 */
export function columnNames(sourceNames: readonly string[], keepsCase = false): string[] {
  const cut = (name: string, bytes: number): string =>
    name.slice(0, new TextEncoder().encodeInto(name, new Uint8Array(bytes)).read);
  const spellings = new Map<string, Set<string>>();
  for (const name of sourceNames)
    spellings.set(name.toLowerCase(), (spellings.get(name.toLowerCase()) ?? new Set()).add(name));
  const taken = new Set<string>();
  return sourceNames.map((source, at) => {
    const folded = keepsCase || spellings.get(source.toLowerCase())!.size > 1 ? source : source.toLowerCase();
    const wanted = folded.replace(SYSTEM_COLUMN, "$&_") || `column${at + 1}`;
    let name = cut(wanted, MOST_NAME_BYTES);
    for (let copy = 2; taken.has(name); copy++) name = `${cut(wanted, MOST_NAME_BYTES - 5)}_${copy}`;
    taken.add(name);
    return name;
  });
}
