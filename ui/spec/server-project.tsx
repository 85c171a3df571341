import { Package } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAction } from "../components/action.ts";
import { Button, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Checkbox, TextField } from "../components/fields.tsx";
import { download } from "../components/format.ts";
import { request } from "../state/api.ts";
import { useForm } from "../state/forms.ts";
import { tabById, useWorkspace } from "../state/workspace.ts";

const BLANK = { name: "", description: "", durable: false, fromCard: false };

export function ServerProject(): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <div className="sidebar-foot">
      <button type="button" className="item" onClick={() => setOpen(true)}>
        <Package aria-hidden /> Download server project
      </button>
      {isOpen && <ProjectDialog onClose={() => setOpen(false)} />}
    </div>
  );
}

/** The project holds nothing from the request. It uses the tab's card only if the user chooses that. */
function ProjectDialog({ onClose }: { onClose(): void }): ReactNode {
  const card = useWorkspace(({ activeId }) => tabById(activeId)?.card);
  const { values: form, change } = useForm<typeof BLANK>("server project", BLANK);
  const action = useAction();
  const generate = async (): Promise<void> => {
    const { name, description, durable, fromCard } = form;
    const options = {
      name: name.trim() || undefined,
      description: description.trim() || undefined,
      durable,
      card: fromCard ? card?.json : undefined,
    };
    download("server.zip", await (await request("project", options)).blob());
    onClose();
  };
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button look="primary" disabled={action.busy} onClick={() => action.run(generate)}>
        {action.busy ? "Packing…" : "Download"}
      </Button>
    </>
  );
  return (
    <Dialog title="Download server project" onClose={onClose} actions={actions}>
      <p>
        A small Node project that serves JSON-RPC, HTTP+JSON, gRPC and a card in front of one HTTP handler of yours, in
        any language. It holds no secret.
      </p>
      <TextField label="Name (optional)" value={form.name} onChange={(name) => change({ name })} />
      <TextField
        label="Description (optional)"
        value={form.description}
        onChange={(description) => change({ description })}
      />
      {card && (
        <Checkbox
          label={`Start from the card of ${card.card.name.slice(0, 60)}: its name, description and skills`}
          checked={form.fromCard}
          onChange={(fromCard) => change({ fromCard })}
        />
      )}
      <Checkbox
        label="Durable: with tasks, retries, cancel and push"
        checked={form.durable}
        onChange={(durable) => change({ durable })}
      />
      <Problem error={action.error} />
    </Dialog>
  );
}
