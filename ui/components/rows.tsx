import { Trash2 } from "lucide-react";
import { Children, type ReactNode } from "react";
import { IconButton } from "./basics.tsx";

interface RowsProps<Row> {
  /** What one row is called. */
  noun: string;
  rows: Row[];
  blank: Row;
  onChange(rows: Row[]): void;
  onRemove(index: number): void;
  /** `name` is the row's label, such as "Header 2". */
  children(row: Row, change: (change: Partial<Row>) => void, name: string): ReactNode;
}

/** A table to edit, which always ends in a blank row. */
export function Rows<Row>({ noun, rows, blank, onChange, onRemove, children }: RowsProps<Row>): ReactNode {
  const lines = [...rows, blank].map((row, index) => (
    // biome-ignore lint/correctness/useJsxKeyInIterable: a row is identified by its index, which toArray uses as its key
    <div className="edit-row">
      {children(row, (change) => onChange(rows.toSpliced(index, 1, { ...row, ...change })), `${noun} ${index + 1}`)}
      <IconButton
        icon={Trash2}
        label={`Remove ${noun.toLowerCase()} ${index + 1}`}
        disabled={row === blank}
        onClick={() => onRemove(index)}
      />
    </div>
  ));
  return <div className="edit-rows">{Children.toArray(lines)}</div>;
}
