import type { ReactNode } from "react";

interface Props {
  label: string;
  /** What each row is about. It heads the first column. */
  of: string;
  /** The heads of the other columns. */
  columns: ReactNode;
  children: ReactNode;
}

/** A chart that is a table too, so that a screen reader can read its figures. */
export function ChartTable({ label, of, columns, children }: Props): ReactNode {
  return (
    <table className="chart" aria-label={label}>
      <thead>
        <tr>
          <th>{of}</th>
          {columns}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}
