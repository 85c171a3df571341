import type { ReactNode } from "react";
import { isSecret } from "../../src/client/tap.ts";
import { Checkbox, Input } from "../components/fields.tsx";
import { Rows } from "../components/rows.tsx";
import type { Tab } from "../state/model.ts";
import { changeDraft } from "../state/workspace.ts";

const BLANK = { name: "", value: "", on: true };

export function HeadersTab({ tab: { id, draft } }: { tab: Tab }): ReactNode {
  return (
    <div className="padded stack">
      <Rows noun="Header" rows={draft.headers} blank={BLANK} onChange={(headers) => changeDraft(id, { headers })}>
        {({ name, value, on }, change, row) => (
          <>
            <Checkbox bare label={`Send ${row.toLowerCase()}`} checked={on} onChange={(on) => change({ on })} />
            <Input aria-label={`${row} name`} placeholder="Name" value={name} onChange={(name) => change({ name })} />
            <Input
              aria-label={`${row} value`}
              placeholder="Value"
              secret={isSecret(name.trim())}
              value={value}
              onChange={(value) => change({ value })}
            />
          </>
        )}
      </Rows>
      <p className="muted">
        {draft.binding === "GRPC" && "On gRPC these become metadata. "}
        <code>A2A-Version: {draft.version}</code> is added on sending, unless you set it here.
      </p>
    </div>
  );
}
