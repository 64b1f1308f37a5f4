/** Reads the tables that `exporter/bundle/packing.py` writes. */

export interface Packed {
  /** `sizes` has a digit for each column: the bytes of its floats. */
  tables: { name: string; rows: number; sizes: string }[];
  data: string;
}

export interface Table {
  width: number;
  /** Row by row. */
  cells: Float64Array;
}

export type Tables = (name: string) => Table;

export async function unpack(packed: Packed): Promise<Tables> {
  const content = await inflate(packed.data);
  const tables = new Map<string, Table>();
  let offset = 0;
  for (const { name, rows, sizes } of packed.tables) {
    const width = sizes.length;
    const cells = new Float64Array(rows * width);
    for (let column = 0; column < width; column++) {
      const size = Number(sizes[column]);
      const values = readColumn(content.subarray(offset, offset + rows * size), size);
      for (let row = 0; row < rows; row++) cells[row * width + column] = values[row];
      offset += rows * size;
    }
    tables.set(name, { width, cells });
  }
  return (name) => {
    const table = tables.get(name);
    if (!table) throw new Error(`A data file lacks its table ${name}.`);
    return table;
  };
}

async function inflate(base64: string): Promise<Uint8Array> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** `planes` holds every value's first byte, then every second byte, and so on. */
function readColumn(planes: Uint8Array, size: number): ArrayLike<number> {
  const rows = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let row = 0; row < rows; row++) bytes[row * size + plane] = planes[plane * rows + row];
  }
  if (size === 8) return new Float64Array(bytes.buffer);
  if (size === 4) return new Float32Array(bytes.buffer);
  return new Float32Array(new Uint16Array(bytes.buffer)).map(fromFloat16);
}

function fromFloat16(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction ? Number.NaN : sign * Number.POSITIVE_INFINITY;
  const significand = exponent ? (fraction + 0x400) * (1 << (exponent - 1)) : fraction;
  return (sign * significand) / 0x1000000;
}
