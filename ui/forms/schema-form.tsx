/** A form for any JSON Schema. What has no field of its own can be written as JSON. */
import { Braces } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { JsonObject } from "../../src/protocol/json.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Button } from "../components/basics.tsx";
import { Form } from "../components/fields.tsx";
import { count } from "../components/format.ts";
import { type Errors, refusalsIn } from "./check.ts";
import { FieldView, FormContext } from "./controls.tsx";
import { allFields, type Typed } from "./field.ts";
import { AS_JSON, readForm } from "./read-form.ts";

interface SchemaFormProps {
  schema: JsonObject;
  /** The question, which may start with the agent's refusal of the last answer. */
  parts: readonly Part[];
  typed: Typed;
  isArmed: boolean;
  onType(typed: Typed): void;
  /** `json` has each number as it was typed. */
  onAnswer(json: string, secrets: string[]): void;
}

export function SchemaForm({ schema, parts, typed, isArmed, onType, onAnswer }: SchemaFormProps): ReactNode {
  const [attempts, setAttempts] = useState(0);
  const [edited, setEdited] = useState<string[]>([]);
  const element = useRef<HTMLFormElement>(null);
  const form = readForm(schema, typed);
  const { root, hasSecret } = form;
  const own: Errors = attempts > 0 ? form.errors() : new Map();
  const refused = [...refusalsIn(parts, root)].filter(([key]) => !edited.includes(key));
  // Text that is no value at all would be left out silently.
  const canForce = own.size > 0 && root.json !== undefined && !allFields(root).some(({ problem }) => problem);

  useEffect(() => {
    if (attempts > 0) element.current?.querySelector<HTMLElement>("[aria-invalid=true], [data-invalid]")?.focus();
  }, [attempts]);
  const send = (): void => {
    if (root.json === undefined) return;
    setEdited([]);
    onAnswer(
      root.json,
      allFields(root).flatMap((field) => (field.kind === "password" && field.text) || []),
    );
  };
  const enter = (key: string, text: string): void => {
    if (!edited.includes(key)) setEdited([...edited, key]);
    onType({ ...typed, [key]: text });
  };
  return (
    <Form
      ref={element}
      className="stack schema-form"
      onSubmit={() => (form.errors().size > 0 ? setAttempts(attempts + 1) : send())}
    >
      <FormContext value={{ errors: new Map([...refused, ...own]), enter }}>
        <FieldView field={root} />
      </FormContext>
      <div className="row">
        <Button type="submit" look="primary" aria-disabled={!isArmed}>
          Answer
        </Button>
        {canForce && (
          <Button aria-disabled={!isArmed} onClick={send}>
            Send anyway
          </Button>
        )}
        <small className="grow field-error" role="status">
          {own.size > 0 && `${count(own.size, "field")} to correct`}
        </small>
        {form.hasFields && !hasSecret && (
          <Button
            look="quiet"
            icon={Braces}
            aria-pressed={Boolean(typed[AS_JSON])}
            onClick={() => enter(AS_JSON, typed[AS_JSON] ? "" : "on")}
          >
            Edit as JSON
          </Button>
        )}
      </div>
    </Form>
  );
}
