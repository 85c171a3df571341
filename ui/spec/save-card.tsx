import { type ReactNode, useState } from "react";
import type { CardResult } from "../../src/workbench/api.ts";
import { Button } from "../components/basics.tsx";
import { SelectField } from "../components/fields.tsx";
import { placeOf, useDocument } from "../state/document.ts";
import type { Tab } from "../state/model.ts";
import { EditDialog } from "./edit-dialog.tsx";

interface CardProps {
  tab: Tab;
  card: CardResult;
  extended: boolean;
}

/** A card snapshot belongs to an operation, so the button shows only if the document has one. */
export function SaveCardButton(props: CardProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const hasOperation = useDocument(({ outline }) => outline?.operations.some(({ kind }) => kind === "a2a"));
  if (!hasOperation || props.card.isSnapshot) return null;
  return (
    <>
      <Button onClick={() => setOpen(true)}>Save card to spec</Button>
      {isOpen && <SaveCardDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function SaveCardDialog({ tab, card, extended, onClose }: CardProps & { onClose(): void }): ReactNode {
  const outline = useDocument((document) => document.outline);
  const options = (outline?.operations ?? []).filter(({ kind }) => kind === "a2a").map(({ id }) => [id, id] as const);
  const [id, setId] = useState(placeOf(tab)?.id ?? options[0]?.[0] ?? "");
  const caution = `${extended ? "This is the extended card, which is not public. " : ""}All who can read the document will see this snapshot. Whether you trust it is not stored.`;
  return (
    <EditDialog
      title="Save card to spec"
      confirm="Save the snapshot"
      caution={caution}
      edit={() => ({ kind: "card", id, card: card.json, publicCard: extended ? tab.card?.json : undefined })}
      onClose={onClose}
    >
      {!placeOf(tab) && <SelectField label="Operation" value={id} options={options} onChange={setId} />}
    </EditDialog>
  );
}
