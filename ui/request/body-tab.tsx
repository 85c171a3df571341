import { EditorView } from "@codemirror/view";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { templateOf } from "../../src/protocol/calls/templates.ts";
import { Button } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Editor } from "../components/editor.tsx";
import { BINDING_NAMES, pretty } from "../components/format.ts";
import { exampleOf } from "../state/cards.ts";
import { liveOf } from "../state/live.ts";
import type { Tab } from "../state/model.ts";
import { methodOf } from "../state/prepare.ts";
import { changeDraft, replaceInDraft, tabById } from "../state/workspace.ts";
import { bodyAssist, recheck } from "./body-assist.ts";
import { SecretsBar } from "./secrets-bar.tsx";

const MAX_SELECTION = 4096;

export function BodyTab({ tab: { id, draft } }: { tab: Tab }): ReactNode {
  const view = useRef<EditorView>(undefined);
  const [selection, setSelection] = useState("");
  const watchSelection = EditorView.updateListener.of(({ state }) => {
    const { from, to } = state.selection.main;
    setSelection(to - from > MAX_SELECTION ? "" : state.sliceDoc(from, to));
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: the check reads these three from the workspace
  useEffect(
    () => view.current?.dispatch({ effects: recheck.of(null) }),
    [draft.version, draft.binding, draft.operation],
  );
  return (
    <>
      <Editor
        label="Request body"
        value={draft.body}
        onChange={(body) => changeDraft(id, { body })}
        extension={[bodyAssist(() => tabById(id)?.draft ?? draft), watchSelection]}
        onView={(made) => {
          view.current = made;
        }}
      />
      <SecretsBar draft={draft} selection={selection} />
    </>
  );
}

export function GenerateDialog({ tab, onClose }: { tab: Tab; onClose(replaced: boolean): void }): ReactNode {
  const { draft } = tab;
  const [body] = useState(() => {
    const taskId = liveOf(tab).exchange?.fold.task?.id ?? tab.taskId;
    return pretty(templateOf(draft, draft.operation, { tenant: draft.tenant, taskId, text: exampleOf(tab.card) }));
  });
  const replace = (): void => {
    replaceInDraft(tab.id, { body }, "The request body was replaced");
    onClose(true);
  };
  const actions = (
    <>
      <Button onClick={() => onClose(false)}>Cancel</Button>
      <Button look="primary" onClick={replace}>
        Replace request body
      </Button>
    </>
  );
  return (
    <Dialog title="Generate request body" onClose={() => onClose(false)} actions={actions}>
      <p>
        For <code>{methodOf(draft)}</code> in A2A {draft.version} on {BINDING_NAMES[draft.binding]}. Your draft stays
        until you replace it.
      </p>
      <div className="boxed">
        <Editor label="Generated body" value={body} />
      </div>
    </Dialog>
  );
}
