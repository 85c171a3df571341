/** Dialogs that edit an operation's summary, description and schemas. */

import type { ReactNode } from "react";
import type { A2AOperation } from "../../src/openapi/model.ts";
import { parseExact } from "../../src/protocol/exact-json.ts";
import type { Json } from "../../src/protocol/json.ts";
import type { Applied, Edit } from "../../src/workbench/documents/api.ts";
import { Editor } from "../components/editor.tsx";
import { Field, TextField } from "../components/fields.tsx";
import { pretty } from "../components/format.ts";
import { fetchOperation } from "../state/document.ts";
import { useForm } from "../state/forms.ts";
import type { Place, Tab } from "../state/model.ts";
import { baseOf } from "../state/operation-draft.ts";
import { publicCall, publicText } from "../state/public-call.ts";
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
  const form = useForm(`save ${tab.id}`, { summary: "", description: "" });
  const { summary, description } = form.values;
  const adopt = async ({ id, outline }: Applied): Promise<() => void> => {
    const operation = await fetchOperation(id);
    const place = { document: outline.path, id };
    changeTab(tab.id, { place, title: operation.summary, base: baseOf(tab.draft, operation) });
    return () => {
      changeTab(tab.id, { place: tab.place, title: tab.title, base: tab.base });
      form.change({ summary, description });
    };
  };
  return (
    <EditDialog
      title="Save to spec"
      confirm="Add the operation"
      edit={() => ({
        kind: "add",
        call: publicCall(tab),
        documentation: { summary: publicText(summary), description: publicText(description) },
      })}
      form={form}
      onApplied={adopt}
      onClose={onClose}
    >
      <DescriptionFields value={form.values} onChange={form.change} />
    </EditDialog>
  );
}

export function DocumentationDialog({
  place,
  operation,
  onClose,
}: Closing & { place: Place; operation: A2AOperation }): ReactNode {
  const kept = useForm(`documentation ${place.id} ${place.document}`, {
    summary: operation.summary,
    description: operation.description,
    requestSchema: pretty(operation.requestSchema),
    responseSchema: pretty(operation.responseSchema),
  });
  const { values: form, change, typed } = kept;
  // Write only the changed fields, so that this cannot undo an edit that was made in the file meanwhile.
  const touched = (name: keyof typeof form): string | undefined => typed[name] && publicText(typed[name]);
  const schema = (name: "requestSchema" | "responseSchema"): Json | undefined => {
    const text = touched(name);
    try {
      return text === undefined ? undefined : parseExact(text.trim() || "null");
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
    <EditDialog
      title="Edit documentation"
      confirm="Update spec"
      edit={edit}
      form={kept}
      onApplied={async () => () => change(typed)}
      onClose={onClose}
    >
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
