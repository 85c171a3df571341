import type { ReactNode } from "react";
import { isSecretHeader } from "../../src/workbench/secret-rules.ts";
import { Checkbox, Input } from "../components/fields.tsx";
import { Rows } from "../components/rows.tsx";
import type { Draft, Tab } from "../state/model.ts";
import { offerUndo } from "../state/undo.ts";
import { changeDraft, tabById } from "../state/workspace.ts";

const BLANK: Draft["headers"][number] = { name: "", value: "", on: true };

export function HeadersTab({ tab: { id, draft } }: { tab: Tab }): ReactNode {
  const remove = (at: number): void => {
    const removed = draft.headers.slice(at, at + 1);
    changeDraft(id, { headers: draft.headers.toSpliced(at, 1) });
    offerUndo("The header was removed", () =>
      changeDraft(id, { headers: tabById(id)?.draft.headers.toSpliced(at, 0, ...removed) }),
    );
  };
  return (
    <div className="padded stack">
      <Rows
        noun="Header"
        rows={draft.headers}
        blank={BLANK}
        onChange={(headers) => changeDraft(id, { headers })}
        onRemove={remove}
      >
        {({ name, value, on, secret }, change, row) => (
          <>
            <Checkbox bare label={`Send ${row.toLowerCase()}`} checked={on} onChange={(on) => change({ on })} />
            <Input aria-label={`${row} name`} placeholder="Name" value={name} onChange={(name) => change({ name })} />
            <Input
              aria-label={`${row} value`}
              placeholder="Value"
              secret={isSecretHeader({ name, secret })}
              value={value}
              onChange={(value) => change({ value })}
            />
            <Checkbox
              label="Secret"
              checked={isSecretHeader({ name, secret })}
              onChange={(secret) => change({ secret })}
            />
          </>
        )}
      </Rows>
      <p className="muted">
        {draft.binding === "GRPC" && "On gRPC these become metadata. "}
        <code>A2A-Version: {draft.version}</code> is added on sending, unless you set it here. A secret value is not
        saved or exported.
      </p>
    </div>
  );
}
