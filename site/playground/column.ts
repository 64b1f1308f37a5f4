export interface Column {
  name: string;
  cells: string[];
  /** By cell, where it stands in the file. */
  lines: number[];
}
