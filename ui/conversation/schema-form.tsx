/** A form for the JSON Schema of a question. The agent checks the answer, so this only helps to write one. */
import { type ReactNode, useState } from "react";
import { isObject, type Json, type JsonObject } from "../../src/protocol/json.ts";
import { Button, Notice, PagedList } from "../components/basics.tsx";
import { Checkbox, Field, Form, SelectField, TextField } from "../components/fields.tsx";

interface Slot {
  name: string;
  label: string;
  hint: string | undefined;
  kind: "text" | "number" | "integer" | "boolean" | "choice" | "json";
  /** Each choice as JSON. */
  choices: string[];
  required: boolean;
  initial: string;
}

const KINDS = new Map<unknown, Slot["kind"]>([
  ["string", "text"],
  ["number", "number"],
  ["integer", "integer"],
  ["boolean", "boolean"],
]);

function slotOf(name: string, given: unknown, required: boolean): Slot {
  const { title, description, type, enum: values, default: initial } = isObject(given) ? given : {};
  const kind = Array.isArray(values) ? "choice" : (KINDS.get(type) ?? "json");
  return {
    name,
    label: typeof title === "string" ? title : name,
    hint: typeof description === "string" ? description : undefined,
    kind,
    choices: Array.isArray(values) ? values.slice(0, 1000).map((value) => JSON.stringify(value)) : [],
    required,
    initial:
      initial === undefined
        ? kind === "boolean"
          ? "false"
          : ""
        : kind === "text" && typeof initial === "string"
          ? initial
          : JSON.stringify(initial),
  };
}

function valueIn({ kind, label }: Slot, typed: string): Json {
  if (kind === "text") return typed;
  if (kind === "number" || kind === "integer") return Number(typed);
  try {
    return JSON.parse(typed);
  } catch {
    throw new Error(`${label} is not valid JSON.`);
  }
}

export function SchemaForm({ schema, onAnswer }: { schema: JsonObject; onAnswer(answer: Json): void }): ReactNode {
  const [typed, setTyped] = useState(new Map<string, string>());
  const [problem, setProblem] = useState<string>();
  const { properties, required } = schema;
  const slots = isObject(properties)
    ? Object.entries(properties).map(([name, one]) =>
        slotOf(name, one, Array.isArray(required) && required.includes(name)),
      )
    : [slotOf("Answer", schema, true)];
  const textOf = (slot: Slot): string => typed.get(slot.name) ?? slot.initial;
  const submit = (): void => {
    try {
      const entries = slots
        .filter((slot) => textOf(slot) !== "")
        .map((slot) => [slot.name, valueIn(slot, textOf(slot))] as const);
      onAnswer(isObject(properties) ? Object.fromEntries(entries) : (entries[0]?.[1] ?? null));
    } catch (error) {
      setProblem((error as Error).message);
    }
  };
  return (
    <Form className="stack" onSubmit={submit}>
      <div className="fields">
        <PagedList of={slots} pageSize={50}>
          {(slot) => (
            <Control
              slot={slot}
              value={textOf(slot)}
              onChange={(value) => setTyped(new Map(typed).set(slot.name, value))}
            />
          )}
        </PagedList>
      </div>
      {problem && <Notice tone="bad">{problem}</Notice>}
      <div className="row">
        <Button type="submit" look="primary">
          Answer
        </Button>
      </div>
    </Form>
  );
}

function Control({ slot, value, onChange }: { slot: Slot; value: string; onChange(value: string): void }): ReactNode {
  const { kind, hint, required, choices } = slot;
  const common = { label: required ? slot.label : `${slot.label} (optional)`, hint, required, value, onChange };
  if (kind === "boolean")
    return <Checkbox label={slot.label} checked={value === "true"} onChange={(checked) => onChange(String(checked))} />;
  if (kind === "choice")
    return (
      <SelectField
        {...common}
        options={[
          ["", "Choose…"],
          ...choices.map((json) => [json, json.startsWith('"') ? JSON.parse(json) : json] as const),
        ]}
      />
    );
  if (kind === "text") return <TextField {...common} />;
  if (kind !== "json") return <TextField {...common} type="number" step={kind === "integer" ? 1 : "any"} />;
  return (
    <Field label={`${common.label}, as JSON`} hint={hint}>
      {(id) => (
        <textarea
          id={id}
          rows={3}
          required={required}
          value={value}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </Field>
  );
}
