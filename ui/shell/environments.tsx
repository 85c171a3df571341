import { Download, Plus, Trash2, Upload } from "lucide-react";
import type { ReactNode } from "react";
import { v4 as randomId } from "uuid";
import { isSecret } from "../../src/client/tap.ts";
import { useAction } from "../components/action.ts";
import { Button, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Checkbox, FileButton, Input, Select, TextField } from "../components/fields.tsx";
import { download, pretty } from "../components/format.ts";
import { Rows } from "../components/rows.tsx";
import { readEnvironment } from "../state/environment-file.ts";
import type { Environment, EnvironmentFile, Variable } from "../state/model.ts";
import { offerUndo } from "../state/undo.ts";
import { currentScrubber, useWorkspace } from "../state/workspace.ts";
import { UndoBar } from "./undo-bar.tsx";

const BLANK = { name: "", value: "", secret: false };

function insert(added: Environment): void {
  useWorkspace.setState(({ environments }) => ({
    environments: [...environments.filter(({ id }) => id !== added.id), added].sort((a, b) => a.at - b.at),
    environmentId: added.id,
  }));
}

function add(file: EnvironmentFile): void {
  insert({ ...file, id: randomId(), at: Date.now() });
}

function remove(removed: Environment): void {
  useWorkspace.setState(({ environments }) => ({
    environments: environments.filter(({ id }) => id !== removed.id),
    environmentId: undefined,
  }));
  offerUndo(`The environment ${removed.name} was deleted`, () => insert(removed));
}

function changeVariables(id: string, change: (variables: Variable[]) => Variable[]): void {
  useWorkspace.setState(({ environments }) => ({
    environments: environments.map((one) => (one.id === id ? { ...one, variables: change(one.variables) } : one)),
  }));
}

function removeVariable({ id, variables }: Environment, index: number): void {
  const removed = variables.slice(index, index + 1);
  changeVariables(id, (now) => now.toSpliced(index, 1));
  offerUndo("The variable was removed", () => changeVariables(id, (now) => now.toSpliced(index, 0, ...removed)));
}

export function EnvironmentSelect(): ReactNode {
  const environments = useWorkspace((workspace) => workspace.environments);
  const chosen = useWorkspace((workspace) => workspace.environmentId);
  const options = [
    ["", "No environment"] as const,
    ...environments.map(({ id, name }) => [id, name || "Unnamed"] as const),
  ];
  return (
    <Select
      aria-label="Environment"
      value={chosen ?? ""}
      options={options}
      onChange={(id) => useWorkspace.setState({ environmentId: id || undefined })}
    />
  );
}

export function EnvironmentsDialog({ onClose }: { onClose(): void }): ReactNode {
  const action = useAction();
  const { environments, environmentId } = useWorkspace();
  const index = environments.findIndex(({ id }) => id === environmentId);
  const shown = environments[index];
  const change = (fields: Partial<Environment>): void =>
    shown && useWorkspace.setState({ environments: environments.with(index, { ...shown, ...fields }) });
  const actions = (
    <>
      {shown && (
        <Button look="danger" icon={Trash2} onClick={() => remove(shown)}>
          Delete
        </Button>
      )}
      {shown && (
        <Button
          icon={Download}
          onClick={() => download(`${shown.name || "environment"}.json`, pretty(currentScrubber().environment(shown)))}
        >
          Export
        </Button>
      )}
      <Button look="primary" onClick={onClose}>
        Done
      </Button>
    </>
  );
  return (
    <Dialog title="Environments" wide onClose={onClose} actions={actions}>
      <div className="row">
        <EnvironmentSelect />
        <Button icon={Plus} onClick={() => add({ name: `Environment ${environments.length + 1}`, variables: [] })}>
          New environment
        </Button>
        <FileButton
          accept=".json"
          onFiles={([file]) => file && action.run(async () => add(await readEnvironment(file)))}
        >
          <Upload aria-hidden /> Import
        </FileButton>
      </div>
      <Problem error={action.error} />
      {shown && (
        <>
          <TextField label="Name" value={shown.name} onChange={(name) => change({ name })} />
          <Rows
            noun="Variable"
            rows={shown.variables}
            blank={BLANK}
            onChange={(variables) => change({ variables })}
            onRemove={(at) => removeVariable(shown, at)}
          >
            {({ name, value, secret }, changeRow, row) => (
              <>
                <Input
                  aria-label={`${row} name`}
                  placeholder="Name"
                  value={name}
                  // Guess from the name only while there is no value, so that renaming never reveals a secret.
                  onChange={(name) => changeRow({ name, secret: value === "" ? isSecret(name) : secret })}
                />
                <Input
                  aria-label={`${row} value`}
                  placeholder="Value"
                  secret={secret}
                  value={value}
                  onChange={(value) => changeRow({ value })}
                />
                <Checkbox label="Secret" checked={secret} onChange={(secret) => changeRow({ secret })} />
              </>
            )}
          </Rows>
        </>
      )}
      <p className="muted">
        Write <code>{"{{name}}"}</code> in a URL, a header, a credential or one of the body's strings. A secret's value
        lasts as long as this browser tab, and is never saved or exported.
      </p>
      <UndoBar />
    </Dialog>
  );
}
