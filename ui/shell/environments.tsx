import { Download, Plus, Trash2, Upload } from "lucide-react";
import type { ReactNode } from "react";
import { isSecret } from "../../src/client/tap.ts";
import { useAction } from "../components/action.ts";
import { Button, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Checkbox, FileButton, Input, Select, TextField } from "../components/fields.tsx";
import { download, pretty } from "../components/format.ts";
import { Rows } from "../components/rows.tsx";
import { readEnvironment } from "../state/environment-file.ts";
import type { Environment } from "../state/model.ts";
import { Scrubber } from "../state/secrets.ts";
import { useWorkspace } from "../state/workspace.ts";

const BLANK = { name: "", value: "", secret: false };

export function EnvironmentSelect(): ReactNode {
  const environments = useWorkspace((workspace) => workspace.environments);
  const chosen = useWorkspace((workspace) => workspace.environment);
  const options = [
    ["", "No environment"] as const,
    ...environments.map(({ name }, index) => [String(index), name || "Unnamed"] as const),
  ];
  return (
    <Select
      aria-label="Environment"
      value={String(chosen ?? "")}
      options={options}
      onChange={(index) => useWorkspace.setState({ environment: index === "" ? undefined : Number(index) })}
    />
  );
}

export function EnvironmentsDialog({ onClose }: { onClose(): void }): ReactNode {
  const workspace = useWorkspace();
  const action = useAction();
  const { environments, environment: index = -1 } = workspace;
  const shown = environments[index];
  const add = (added: Environment): void =>
    useWorkspace.setState({ environments: [...environments, added], environment: environments.length });
  const change = (fields: Partial<Environment>): void =>
    shown && useWorkspace.setState({ environments: environments.with(index, { ...shown, ...fields }) });
  const actions = (
    <>
      {shown && (
        <Button
          look="danger"
          icon={Trash2}
          onClick={() =>
            useWorkspace.setState({ environments: environments.toSpliced(index, 1), environment: undefined })
          }
        >
          Delete
        </Button>
      )}
      {shown && (
        <Button
          icon={Download}
          onClick={() =>
            download(`${shown.name || "environment"}.json`, pretty(new Scrubber(workspace).environment(shown)))
          }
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
          <Rows noun="Variable" rows={shown.variables} blank={BLANK} onChange={(variables) => change({ variables })}>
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
    </Dialog>
  );
}
