// A bar chart as SVG: for each label, one bar for each series.
export type Series = Readonly<{ name: string; values: readonly number[] }>;

const COLOURS = ["#6b2d7b", "#e0a526", "#8a97a3"];
const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [880, 300, 50, 45, 25];

function escapeXml(text: string): string {
  return text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function text(x: number, y: number, anchor: string, content: string): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" text-anchor="${anchor}">${escapeXml(content)}</text>`;
}

function box(x: number, y: number, width: number, height: number, colour: string): string {
  const [left, top, wide, high] = [x, y, width, height].map((value) => value.toFixed(1));
  return `<rect x="${left}" y="${top}" width="${wide}" height="${high}" fill="${colour}"/>`;
}

/** The scale is logarithmic, so that equal ratios look equal. */
export function barChart(title: string, labels: readonly string[], series: readonly Series[]): string {
  const decades = Math.max(1, Math.ceil(Math.log10(Math.max(...series.flatMap(({ values }) => values)))));
  const floor = HEIGHT - BOTTOM;
  const yOf = (value: number): number => floor - (Math.max(0, Math.log10(value)) / decades) * (floor - TOP);
  const slot = (WIDTH - LEFT) / labels.length;
  const bar = slot / (series.length + 1);
  const grid = Array.from({ length: decades + 1 }, (_, power) => 10 ** power).flatMap((value) => [
    box(LEFT, yOf(value), WIDTH - LEFT, 0.5, "#ccc"),
    text(LEFT - 6, yOf(value) + 4, "end", String(value)),
  ]);
  const bars = series.flatMap(({ name, values }, at) => [
    box(WIDTH - 100 * (series.length - at), 10, 12, 12, COLOURS[at]),
    text(WIDTH - 100 * (series.length - at) + 16, 20, "start", name),
    ...values.map((value, index) =>
      box(LEFT + index * slot + (at + 0.5) * bar, yOf(value), bar, floor - yOf(value), COLOURS[at]),
    ),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="12">`,
    box(0, 0, WIDTH, HEIGHT, "white"),
    text(LEFT, 20, "start", title),
    ...grid,
    ...bars,
    ...labels.map((label, index) => text(LEFT + (index + 0.5) * slot, HEIGHT - 8, "middle", label)),
    "</svg>\n",
  ].join("\n");
}
