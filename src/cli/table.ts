import { printableLine } from "../protocol/printable.ts";

/** Formats a table. Each column is as wide as its widest cell, and each cell is escaped for a terminal. */
export function table(headings: string[], cells: string[][]): string {
  const rows = cells.map((row) => row.map(printableLine));
  const widths = headings.map(({ length }, at) =>
    rows.reduce((max, row) => Math.max(max, row[at]?.length ?? 0), length),
  );
  const line = (row: string[]): string => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  ");
  return [headings, ...rows].map((row) => line(row).trimEnd()).join("\n");
}
