import * as Radix from "@radix-ui/react-tabs";
import { type ReactNode, useState } from "react";

interface Pane {
  id: string;
  label: ReactNode;
  /** A short word beside the label. */
  note?: ReactNode;
  content: ReactNode;
}

interface TabsProps {
  label: string;
  panes: Pane[];
  /** With `onChange`, the pane that is shown. Without it, the initial pane. */
  value?: string;
  onChange?(id: string): void;
  /** Goes at the end of the row of tabs. */
  aside?: ReactNode;
  /** Goes between the row of tabs and the pane. */
  above?: ReactNode;
  className?: string;
}

export function Tabs({ label, panes, value, onChange, aside, above, className = "" }: TabsProps): ReactNode {
  const [own, setOwn] = useState(value);
  const wanted = onChange ? value : own;
  const shown = panes.find(({ id }) => id === wanted) ?? panes[0];
  return (
    <Radix.Root className={`tabs ${className}`} value={shown?.id} onValueChange={onChange ?? setOwn}>
      <div className="tabs-row">
        <Radix.List aria-label={label}>
          {panes.map(({ id, label, note }) => (
            <Radix.Trigger key={id} value={id}>
              {label}
              {note ? <span className="tab-note"> {note}</span> : null}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {aside && <div className="row">{aside}</div>}
      </div>
      {above}
      {panes.map(({ id, content }) => (
        <Radix.Content key={id} value={id} className="pane">
          {content}
        </Radix.Content>
      ))}
    </Radix.Root>
  );
}
