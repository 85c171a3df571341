import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import type { Applied, Edit, Preview } from "../../src/workbench/documents/api.ts";
import { useAction } from "../components/action.ts";
import { Button, Notice, PagedList, Problem, Scroller, Sentences } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { api } from "../state/api.ts";
import { undoEdit, useDocument } from "../state/document.ts";
import type { KeptForm } from "../state/forms.ts";
import { offerUndo } from "../state/undo.ts";

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "place" };

interface EditDialogProps {
  title: string;
  /** The caption of the button that writes. */
  confirm: string;
  /** Returns the edit. Throws if the form is invalid. */
  edit(): Edit;
  /** A form to fill in first. With none, the difference is shown at once. */
  children?: ReactNode;
  /** A warning that is shown above the difference. */
  caution?: string;
  /** What is typed into `children`. It is kept if the dialog is closed. */
  form?: Pick<KeptForm<object>, "typed" | "clear" | "discard">;
  /** Returns what an undo must put back besides the document. */
  onApplied?(applied: Applied): Promise<() => void>;
  /** Called if the document says the same already. */
  onUnchanged?(): void;
  onClose(): void;
}

/** Every change to the document goes through here, and is shown before it is written. */
export function EditDialog({
  title,
  confirm,
  edit,
  children,
  caution,
  form,
  onApplied,
  onUnchanged,
  onClose,
}: EditDialogProps): ReactNode {
  const [shown, setShown] = useState<{ edit: Edit; preview: Preview }>();
  const action = useAction();
  const review = (): Promise<boolean> =>
    action.run(async () => {
      setShown(undefined);
      const made = edit();
      const preview = await api<Preview>("document/preview", made);
      setShown({ edit: made, preview });
      if (preview.difference.length === 0) onUnchanged?.();
    });
  const begin = useEffectEvent(() => void (children || review()));
  useEffect(() => begin(), []);

  const write = async (): Promise<void> => {
    const applied = await api<Applied>("document/apply", { edit: shown?.edit, revision: shown?.preview.revision });
    const restore = await onApplied?.(applied);
    useDocument.setState({ outline: applied.outline });
    form?.clear();
    offerUndo(`${applied.outline.name} was changed`, async () => {
      // In this order, or the draft would follow the document back.
      restore?.();
      await undoEdit(applied.outline);
    });
    onClose();
  };
  const canWrite = shown !== undefined && action.error?.code !== "SPEC_CHANGED";
  const actions = (
    <>
      {form && !shown && Object.keys(form.typed).length > 0 && (
        <Button
          look="danger"
          onClick={() => {
            form.discard();
            onClose();
          }}
        >
          Discard
        </Button>
      )}
      <Button onClick={onClose}>Cancel</Button>
      {shown && children && <Button onClick={() => setShown(undefined)}>Back</Button>}
      {canWrite ? (
        <Button
          look="primary"
          disabled={action.busy || shown.preview.difference.length === 0}
          onClick={() => action.run(write)}
        >
          {confirm}
        </Button>
      ) : (
        <Button look="primary" disabled={action.busy} onClick={review}>
          Show the difference
        </Button>
      )}
    </>
  );
  return (
    <Dialog title={title} wide onClose={onClose} actions={actions}>
      <Problem error={action.error} />
      {shown ? <Difference preview={shown.preview} caution={caution} /> : children}
    </Dialog>
  );
}

function Difference({
  preview: { name, revision, difference, warnings },
  caution,
}: {
  preview: Preview;
  caution?: string;
}): ReactNode {
  if (difference.length === 0) return <Notice>{name} says this already, so there is nothing to write.</Notice>;
  const cautions = caution ? [caution, ...warnings] : warnings;
  return (
    <>
      <p>
        {revision === undefined ? "This creates" : "Only these lines change in"} <code>{name}</code>. Credentials and
        headers are never written.
      </p>
      {cautions.length > 0 && (
        <Notice tone="warn">
          <Sentences of={cautions.slice(0, 20)} />
        </Notice>
      )}
      <Scroller label="Difference" className="difference">
        <PagedList of={difference} pageSize={500}>
          {(line) => <div data-line={LINE_KINDS[line.charAt(0)]}>{line}</div>}
        </PagedList>
      </Scroller>
    </>
  );
}
