import type { TextChunk } from "../../proto/questions.ts";
import { parsedPiece, type Piece } from "./pieces.ts";
import type { ScanState } from "./scan-state.ts";
import { NormalRows } from "./text/normal-rows.ts";
import { decoderFor, type BinaryForm } from "./binary-values.ts";

/** Whole rows of COPY's binary format, whose lengths the coordinator has checked. They go on as text. */
export function binaryPiece(scan: ScanState, { bytes, firstLine }: TextChunk, forms: readonly BinaryForm[]): Piece {
  return async (typist) => {
    scan.countBytes(bytes.length);
    const decoders = forms.map(decoderFor);
    const rows: (string | null)[][] = [];
    const rare = forms.map(() => ({ rows: new Array<number>(), values: new Array<Buffer>() }));
    for (let at = 0; at < bytes.length;) {
      at += 2;
      const row = decoders.map((decode, field) => {
        const length = bytes.readInt32BE(at);
        at += 4;
        if (length < 0) return null;
        const value = bytes.subarray(at, (at += length));
        const text = decode(value);
        if (text !== undefined) return text;
        rare[field].rows.push(rows.length);
        rare[field].values.push(value);
        return null;
      });
      rows.push(row);
    }
    for (const [field, { rows: places, values }] of rare.entries()) {
      if (values.length === 0) continue;
      const [fromLine, toLine] = [firstLine + places[0], firstLine + places.at(-1)!];
      const { texts } = await scan.ask({ ask: "decode", field, values, fromLine, toLine });
      places.forEach((row, index) => (rows[row][field] = texts![index]));
    }
    const normal = new NormalRows(2 * bytes.length);
    rows.forEach((row, index) => normal.addRow(index + 1, row));
    const locate = (ordinal: number): { line: number } => ({ line: firstLine + ordinal - 1 });
    await parsedPiece(scan, { bytes: normal.bytes, count: rows.length, faults: new Map(), locate })(typist);
  };
}
