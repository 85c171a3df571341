import { Undo2, X } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton } from "../components/basics.tsx";
import { undo, useUndo } from "../state/undo.ts";

/** The latest destructive action. A modal dialog needs one of its own, as the page behind it takes no clicks. */
export function UndoBar(): ReactNode {
  const latest = useUndo(({ stack, isShown }) => (isShown ? stack.at(-1) : undefined));
  if (!latest) return null;
  return (
    <div className="undo-bar" role="status">
      <span className="grow">{latest.message}</span>
      <Button icon={Undo2} onClick={undo}>
        Undo
      </Button>
      <IconButton icon={X} label="Dismiss" onClick={() => useUndo.setState({ isShown: false })} />
    </div>
  );
}
