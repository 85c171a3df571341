/** Dialogs that edit an operation's summary, description and schemas. */

import { type ReactNode, useState } from "react";
import type { A2AOperation } from "../../src/openapi/model.ts";
import type { Json } from "../../src/protocol/json.ts";
import type { Applied, Edit } from "../../src/workbench/documents/api.ts";
import { Editor } from "../components/editor.tsx";
import { Field, TextField } from "../components/fields.tsx";
import { pretty } from "../components/format.ts";
import { publicCall, saveLocally } from "../state/document.ts";
import type { Tab } from "../state/model.ts";
import { changeTab } from "../state/workspace.ts";
import { EditDialog } from "./edit-dialog.tsx";

interface Closing {
  onClose(): void;
}

function DescriptionFields({
  value,
  onChange,
}: {
  value: { summary: string; description: string };
  onChange(change: object): void;
}): ReactNode {
  return (
    <>
      <TextField label="Summary" value={value.summary} onChange={(summary) => onChange({ summary })} />
      <Field label="Description">
        {(id) => (
          <textarea
            id={id}
            rows={3}
            value={value.description}
            onChange={({ target }) => onChange({ description: target.value })}
          />
        )}
      </Field>
    </>
  );
}

export function SaveToSpecDialog({ tab, onClose }: Closing & { tab: Tab }): ReactNode {
  const [words, setWords] = useState({ summary: "", description: "" });
  const adopt = ({ id, outline }: Applied): void => {
    const place = { document: outline.path, id };
    changeTab(tab.id, { place, title: outline.operations.find((operation) => operation.id === id)?.summary });
    saveLocally(place, tab.draft);
  };
  return (
    <EditDialog
      title="Save to spec"
      confirm="Add the operation"
      edit={() => ({ kind: "add", call: publicCall(tab), documentation: words })}
      onApplied={adopt}
      onClose={onClose}
    >
      <DescriptionFields value={words} onChange={(change) => setWords({ ...words, ...change })} />
    </EditDialog>
  );
}

export function DocumentationDialog({ operation, onClose }: Closing & { operation: A2AOperation }): ReactNode {
  const [initial] = useState(() => ({
    summary: operation.summary,
    description: operation.description,
    requestSchema: pretty(operation.requestSchema),
    responseSchema: pretty(operation.responseSchema),
  }));
  const [form, setForm] = useState(initial);
  const change = (fields: object): void => setForm((now) => ({ ...now, ...fields }));
  // Write only the changed fields, so that this cannot undo an edit that was made in the file meanwhile.
  const touched = (name: keyof typeof form): string | undefined =>
    form[name] === initial[name] ? undefined : form[name];
  const schema = (name: "requestSchema" | "responseSchema"): Json | undefined => {
    const text = touched(name);
    try {
      return text === undefined ? undefined : JSON.parse(text.trim() || "null");
    } catch (error) {
      throw new Error(`${name} is not JSON: ${(error as Error).message}`);
    }
  };
  const edit = (): Edit => ({
    kind: "document",
    id: operation.id,
    documentation: {
      summary: touched("summary"),
      description: touched("description"),
      requestSchema: schema("requestSchema"),
      responseSchema: schema("responseSchema"),
    },
  });
  return (
    <EditDialog title="Edit documentation" confirm="Update spec" edit={edit} onClose={onClose}>
      <DescriptionFields value={form} onChange={change} />
      {(["requestSchema", "responseSchema"] as const).map((name) => (
        <div key={name} className="field">
          <code>{name}</code>
          <div className="boxed schema">
            <Editor label={name} value={form[name]} onChange={(text) => change({ [name]: text })} />
          </div>
        </div>
      ))}
      <small>Each is a JSON Schema, or empty for none. On JSON-RPC, responseSchema describes the whole envelope.</small>
    </EditDialog>
  );
}
