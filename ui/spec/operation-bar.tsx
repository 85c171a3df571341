import { BookOpen, FilePen, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import type { A2AOperation } from "../../src/openapi/model.ts";
import { Badge, Button, CopyButton, IconButton, Notice, Sentences } from "../components/basics.tsx";
import { fetchOperation, llmText, placeOf, useDocument } from "../state/document.ts";
import type { Place, Tab } from "../state/model.ts";
import { baseOf, discardChanges, followDocument, hasUnsavedChanges, isBehind } from "../state/operation-draft.ts";
import { publicCall } from "../state/public-call.ts";
import { changeTab } from "../state/workspace.ts";
import { DocumentationDialog } from "./dialogs.tsx";
import { EditDialog } from "./edit-dialog.tsx";

/** The bar above a tab that shows one of the document's operations. */
export function OperationBar({ tab }: { tab: Tab }): ReactNode {
  const { id } = tab;
  const outline = useDocument((document) => document.outline);
  const place = placeOf(tab, outline);
  const [operation, setOperation] = useState<A2AOperation>();
  useEffect(() => {
    if (!place || !outline) return;
    const outdated = new AbortController();
    const show = (fetched: A2AOperation): void => {
      if (outdated.signal.aborted) return;
      followDocument(id, fetched);
      setOperation(fetched);
    };
    // Ignore a failure: if the operation is gone, the next outline shows that.
    fetchOperation(place.id).then(show, () => {});
    return () => outdated.abort();
  }, [id, place, outline]);
  if (!place) return null;
  const errors =
    outline?.findings.filter((finding) => finding.operation === place.id && finding.severity === "error") ?? [];
  return (
    <>
      <section className="operation-bar" aria-label="Operation">
        {operation && <Controls tab={tab} place={place} operation={operation} />}
      </section>
      {operation && isBehind(tab, operation) && hasUnsavedChanges(tab) && (
        <Notice tone="warn">
          The operation has also changed in the document. "Update spec" shows what yours would replace.
        </Notice>
      )}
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
  const isUnsaved = hasUnsavedChanges(tab);
  const close = (): void => setDialog(undefined);
  const markSaved = (now: A2AOperation): void => changeTab(tab.id, { base: baseOf(tab.draft, now) });
  const onApplied = async (): Promise<() => void> => {
    markSaved(await fetchOperation(place.id));
    return () => changeTab(tab.id, { base: tab.base });
  };
  return (
    <>
      <div className="about">
        <strong>{operation.summary || place.id}</strong> <code className="muted">{place.id}</code>{" "}
        {isUnsaved && <Badge tone="warn">Unsaved changes</Badge>}
        {operation.description && <small title={operation.description}>{operation.description}</small>}
      </div>
      {isUnsaved && (
        <IconButton icon={Undo2} label="Discard the changes" onClick={() => discardChanges(tab, operation)} />
      )}
      <CopyButton label="Copy for LLM" text={() => llmText(place.id)}>
        Copy for LLM
      </CopyButton>
      <Button icon={BookOpen} onClick={() => setDialog("documentation")}>
        Edit documentation
      </Button>
      <Button
        icon={FilePen}
        look={isUnsaved ? "primary" : "plain"}
        title="Change the definition in the document"
        onClick={() => setDialog("update")}
      >
        Update spec
      </Button>
      {dialog === "documentation" && <DocumentationDialog place={place} operation={operation} onClose={close} />}
      {dialog === "update" && (
        <EditDialog
          title="Update spec"
          confirm="Update spec"
          edit={() => ({ kind: "update", id: place.id, call: publicCall(tab) })}
          onApplied={onApplied}
          onUnchanged={() => markSaved(operation)}
          onClose={close}
        />
      )}
    </>
  );
}
