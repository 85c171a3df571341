/** The buttons or the form that answer a question, in a conversation and in the console. */
import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Question } from "../../src/protocol/questions.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Button } from "../components/basics.tsx";
import { Input } from "../components/fields.tsx";
import { dataPartOf } from "../content/data-part.ts";
import type { Typed } from "./field.ts";
import { useGuard } from "./guard.ts";
import { SchemaForm } from "./schema-form.tsx";

export interface Answer {
  part: Part;
  /** What was typed into its password fields. */
  secrets?: string[];
}

export interface AnswerProps {
  typed: Typed;
  onType(typed: Typed): void;
  onAnswer(answer: Answer): void;
}

interface ControlsProps extends AnswerProps {
  question: Pick<Question, "kind" | "schema" | "parts">;
  /** For a request for a credential: how to give it. */
  children: ReactNode;
}

export function AnswerControls({ question, typed, onType, onAnswer, children }: ControlsProps): ReactNode {
  const { kind, schema = {}, parts } = question;
  // A link to a file gets a new signature at each read, so it is no part of the wording.
  const { isArmed, arm, fire } = useGuard(JSON.stringify(parts.map(({ text, data }) => [text, data])));
  const send = (part: Part, secrets?: string[]): void => fire(() => onAnswer({ part, secrets }));
  const type = (next: Typed): void => {
    arm();
    onType(next);
  };
  if (kind === "auth") {
    return (
      <div className="row">
        {children}
        <Button aria-disabled={!isArmed} onClick={() => send({ text: "no" })}>
          Decline
        </Button>
      </div>
    );
  }
  if (kind === "approve") {
    const { note = "" } = typed;
    const decide = (approved: boolean): void => send({ data: { approved, note: note.trim() ? note : undefined } });
    return (
      <div className="row">
        <Button look="primary" icon={Check} aria-disabled={!isArmed} onClick={() => decide(true)}>
          Approve
        </Button>
        <Button icon={X} aria-disabled={!isArmed} onClick={() => decide(false)}>
          Reject
        </Button>
        <Input
          aria-label="Note"
          placeholder="Add a note (optional)"
          value={note}
          onChange={(text) => type({ note: text })}
        />
      </div>
    );
  }
  const submit = (json: string, secrets: string[]): void => {
    const part = dataPartOf(json);
    // A string goes as a text part, which every agent accepts.
    send(typeof part.data === "string" ? { text: part.data } : part, secrets);
  };
  return <SchemaForm schema={schema} parts={parts} typed={typed} isArmed={isArmed} onType={type} onAnswer={submit} />;
}
