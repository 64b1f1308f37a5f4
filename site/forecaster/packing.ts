/** Reads the tables that `exporter/bundle/packing.py` writes, which explains the codings. */

import type { Packed, PackedTable } from "./records";

export interface Table {
  width: number;
  /** Row by row. */
  cells: Float64Array;
}

export type Tables = (name: string) => Table;

export function columnOf({ width, cells }: Table, column: number): Float64Array {
  return cells.filter((_, i) => i % width === column);
}

export function unpack({ tables, data }: Packed): Promise<Tables> {
  return read(tables, fromBase64(data));
}

export function unpackFile(file: Uint8Array<ArrayBuffer>): Promise<Tables> {
  const end = file.indexOf("\n".charCodeAt(0));
  return read(JSON.parse(new TextDecoder().decode(file.subarray(0, end))), file.subarray(end + 1));
}

async function read(layout: PackedTable[], compressed: BodyInit): Promise<Tables> {
  const stream = new Response(compressed).body?.pipeThrough(new DecompressionStream("deflate"));
  const content = new Uint8Array(await new Response(stream).arrayBuffer());
  const tables = new Map<string, Table>();
  let offset = 0;
  const take = (bytes: number) => {
    offset += bytes;
    return content.subarray(offset - bytes, offset);
  };
  for (const { name, rows, codings } of layout) {
    const width = codings.length;
    const cells = new Float64Array(rows * width);
    codings.forEach((coding, column) => {
      const [size, places, others] = coding.slice(1).split(/[.+]/).map(Number);
      const planes = take(rows * size);
      const values =
        coding[0] === "f"
          ? floats(planes, size)
          : decimals(planes, size, places, coding[0] === "d", floats(take(8 * others), 8));
      for (let row = 0; row < rows; row++) cells[row * width + column] = values[row];
    });
    tables.set(name, { width, cells });
  }
  return (name) => {
    const table = tables.get(name);
    if (!table) throw new Error(`A data file lacks its table ${name}.`);
    return table;
  };
}

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** `planes` holds every value's first byte, then every second byte, and so on. */
function floats(planes: Uint8Array, size: number): ArrayLike<number> {
  const rows = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let row = 0; row < rows; row++) bytes[row * size + plane] = planes[plane * rows + row];
  }
  if (size === 8) return new Float64Array(bytes.buffer);
  if (size === 4) return new Float32Array(bytes.buffer);
  return new Float32Array(new Uint16Array(bytes.buffer)).map(fromFloat16);
}

function decimals(
  planes: Uint8Array,
  size: number,
  places: number,
  areSteps: boolean,
  others: ArrayLike<number>,
): Float64Array {
  const values = new Float64Array(planes.length / size);
  const divisor = Number(`1e${places}`);
  let other = 0;
  let count = 0;
  for (let row = 0; row < values.length; row++) {
    let code = 0;
    for (let plane = size - 1; plane >= 0; plane--) {
      code = code * 256 + planes[plane * values.length + row];
    }
    if (code > 1) {
      count = (areSteps ? count : 0) + (planes[row] & 1 ? (1 - code) / 2 : code / 2 - 1);
      values[row] = count / divisor;
    } else values[row] = code ? others[other++] : Number.NaN;
  }
  return values;
}

function fromFloat16(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  const significand = exponent ? (fraction + 0x400) * (1 << (exponent - 1)) : fraction;
  return (sign * significand) / 0x1000000;
}
