import { Plus, Trash2 } from "lucide-react";
import { createContext, type ReactNode, use, useId } from "react";
import { v4 as randomId } from "uuid";
import { Button, IconButton } from "../components/basics.tsx";
import { Input, Select, TextField } from "../components/fields.tsx";
import { type Errors, hintOf } from "./check.ts";
import type { Field, Group } from "./field.ts";
import { GrowingText } from "./growing-text.tsx";

export const FormContext = createContext<{ errors: Errors; enter(key: string, text: string): void }>({
  errors: new Map(),
  enter: () => {},
});

function labelOf({ label, required, kind }: Field): string {
  return `${label}${required ? "" : " (optional)"}${kind === "json" ? ", as JSON" : ""}`;
}

export function FieldView({ field }: { field: Field }): ReactNode {
  const { errors, enter } = use(FormContext);
  const id = useId();
  if (field.kind === "constant") return null;
  if (field.kind === "group") return <GroupView group={field} />;
  if (field.kind === "closed") {
    return (
      <div className="row whole">
        <Button icon={Plus} onClick={() => enter(`${field.key}/+`, "open")}>
          Add {field.label}
        </Button>
      </div>
    );
  }
  const common = {
    id,
    value: field.text,
    onChange: (text: string) => enter(field.key, text),
    "aria-required": field.required && !field.nullable,
    "aria-invalid": errors.has(field.key),
    "aria-describedby": `${id}notes`,
  };
  const control = (
    <div className="field">
      <label htmlFor={id}>{labelOf(field)}</label>
      {"options" in field ? (
        <Select {...common} options={[["", field.required ? "Choose…" : "Not given"], ...field.options]} />
      ) : field.kind === "text" || field.kind === "json" ? (
        <GrowingText {...common} className={field.kind === "json" ? "mono" : undefined} />
      ) : (
        <Input {...common} secret={field.kind === "password"} />
      )}
      <Notes id={`${id}notes`} field={field} />
    </div>
  );
  const [member] = field.children;
  if (!member) return control;
  return (
    <div className="fields whole">
      {control}
      <FieldView key={member.key} field={member} />
    </div>
  );
}

function Notes({ id, field }: { id: string; field: Field }): ReactNode {
  const error = use(FormContext).errors.get(field.key);
  const hint = hintOf(field);
  return (
    <div id={id} className="notes">
      {error && <small className="field-error">{error}</small>}
      {hint && hint !== error && <small>{hint}</small>}
    </div>
  );
}

function GroupView({ group }: { group: Group }): ReactNode {
  const { errors, enter } = use(FormContext);
  const { key, label, fixed, entries, canAdd } = group;
  const id = useId();
  const ids = entries.map((entry) => entry.id);
  const remove = (gone: string): void => {
    // The button goes away, and would take the focus with it.
    document.getElementById(id)?.focus();
    enter(key, ids.filter((other) => other !== gone).join(","));
  };
  const isRoot = key === "$";
  return (
    <fieldset
      id={id}
      className={isRoot ? "group whole" : "group whole nested"}
      tabIndex={-1}
      aria-describedby={`${id}notes`}
      data-invalid={errors.has(key) || undefined}
    >
      {!isRoot && <legend>{labelOf(group)}</legend>}
      <Notes id={`${id}notes`} field={group} />
      {fixed.length > 0 && (
        <div className="fields">
          {fixed.map((field) => (
            <FieldView key={field.key} field={field} />
          ))}
        </div>
      )}
      {entries.map(({ id: entryId, name, field }) => (
        <div key={entryId} className="group-entry">
          <div className="fields">
            {name && <TextField label="Name" value={name.text} onChange={(text) => enter(name.key, text)} />}
            <FieldView field={field} />
          </div>
          <IconButton icon={Trash2} label={`Remove ${name?.text || field.label}`} onClick={() => remove(entryId)} />
        </div>
      ))}
      {canAdd && (
        <div className="row">
          <Button icon={Plus} onClick={() => enter(key, [...ids, randomId()].join(","))}>
            Add to {label}
          </Button>
        </div>
      )}
    </fieldset>
  );
}
