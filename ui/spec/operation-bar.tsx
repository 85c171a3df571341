import { BookOpen, FilePen, Save, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { A2AOperation } from "../../src/openapi/model.ts";
import { Badge, Button, CopyButton, IconButton, Notice, Sentences } from "../components/basics.tsx";
import {
  definitionOf,
  fetchOperation,
  llmText,
  placeOf,
  publicCall,
  saveLocally,
  useDocument,
} from "../state/document.ts";
import type { Place, Tab } from "../state/model.ts";
import { changeDraft, isAt, useWorkspace } from "../state/workspace.ts";
import { DocumentationDialog } from "./dialogs.tsx";
import { EditDialog } from "./edit-dialog.tsx";

/** The bar above a tab that shows one of the document's operations. */
export function OperationBar({ tab }: { tab: Tab }): ReactNode {
  const outline = useDocument((document) => document.outline);
  const place = placeOf(tab, outline);
  const [operation, setOperation] = useState<A2AOperation>();
  useEffect(() => {
    // Ignore a failure: if the operation is gone, the next outline shows that.
    if (place && outline) fetchOperation(place.id).then(setOperation, () => {});
  }, [place, outline]);
  if (!place) return null;
  const errors =
    outline?.findings.filter((finding) => finding.operation === place.id && finding.severity === "error") ?? [];
  return (
    <>
      <section className="operation-bar" aria-label="Operation">
        {operation && <Controls tab={tab} place={place} operation={operation} />}
      </section>
      {errors.length > 0 && (
        <Notice tone="warn">
          <Sentences of={errors.slice(0, 5).map(({ line, message }) => `Line ${line}: ${message}`)} />
        </Notice>
      )}
    </>
  );
}

function Controls({ tab, place, operation }: { tab: Tab; place: Place; operation: A2AOperation }): ReactNode {
  const [dialog, setDialog] = useState<"update" | "documentation">();
  const saved = useWorkspace((workspace) => workspace.saved.find(isAt(place))?.draft);
  const isSaved = saved !== undefined && JSON.stringify(saved) === JSON.stringify(tab.draft);
  const close = (): void => setDialog(undefined);
  const reset = (): void => {
    changeDraft(tab.id, definitionOf(operation));
    saveLocally(place, undefined);
  };
  return (
    <>
      <div className="about">
        <strong>{operation.summary || place.id}</strong> <code className="muted">{place.id}</code>{" "}
        {isSaved && <Badge>Saved in this browser</Badge>}
        {operation.description && <small title={operation.description}>{operation.description}</small>}
      </div>
      <IconButton icon={Undo2} label="Go back to the document's request" onClick={reset} />
      <CopyButton label="Copy for LLM" text={() => llmText(place.id)}>
        Copy for LLM
      </CopyButton>
      <Button icon={BookOpen} onClick={() => setDialog("documentation")}>
        Edit documentation
      </Button>
      <Button icon={FilePen} title="Change the definition in the document" onClick={() => setDialog("update")}>
        Update spec
      </Button>
      <Button
        icon={Save}
        title="Keep these settings in this browser. The document does not change."
        disabled={isSaved}
        onClick={() => saveLocally(place, tab.draft)}
      >
        Save
      </Button>
      {dialog === "documentation" && <DocumentationDialog operation={operation} onClose={close} />}
      {dialog === "update" && (
        <EditDialog
          title="Update spec"
          confirm="Update spec"
          edit={() => ({ kind: "update", id: place.id, call: publicCall(tab) })}
          onClose={close}
        />
      )}
    </>
  );
}
