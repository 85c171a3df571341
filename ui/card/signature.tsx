import { type ReactNode, useState } from "react";
import type { Verification } from "../../src/card/signing/verify.ts";
import type { CardResult } from "../../src/workbench/api.ts";
import { useAction } from "../components/action.ts";
import { Badge, Button, Notice, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Checkbox, Field } from "../components/fields.tsx";
import { api } from "../state/api.ts";
import { keepVerdict, useVerdict } from "./verdicts.ts";

export function Signature({ result }: { result: CardResult }): ReactNode {
  const verdict = useVerdict(result.json);
  const [isOpen, setOpen] = useState(false);
  const [jwks, setJwks] = useState("");
  const [allowPartial, setAllowPartial] = useState(false);
  const action = useAction();
  const { json } = result;
  if (!Array.isArray(json.signatures) || json.signatures.length === 0) return <Badge tone="warn">Unsigned</Badge>;

  const verify = async (): Promise<void> =>
    keepVerdict(json, await api<Verification>("card/verify", { json, jwks, allowPartial }));
  return (
    <>
      {verdict?.status === "valid" ? (
        <Badge tone="good">Signature valid</Badge>
      ) : verdict?.status === "invalid" ? (
        <Badge tone="bad">Signature invalid</Badge>
      ) : (
        <Badge tone="warn">Signed, not verified</Badge>
      )}
      <Button onClick={() => setOpen(true)}>Verify signature</Button>
      {isOpen && (
        <Dialog
          title="Verify signature"
          onClose={() => setOpen(false)}
          actions={
            <Button look="primary" disabled={action.busy} onClick={() => action.run(verify)}>
              Verify
            </Button>
          }
        >
          <Field
            label="Public keys (JWKS)"
            hint="From a source that you trust. No key is fetched, and the keys are not kept."
          >
            {(id) => (
              <textarea
                id={id}
                className="mono"
                rows={8}
                spellCheck={false}
                placeholder='{ "keys": [ … ] }'
                value={jwks}
                onChange={({ target }) => setJwks(target.value)}
              />
            )}
          </Field>
          <Checkbox
            label="Accept a signature that leaves the card's empty values out"
            checked={allowPartial}
            onChange={setAllowPartial}
          />
          <Problem error={action.error} />
          {verdict && !action.error && !action.busy && (
            <Notice tone={verdict.status === "valid" ? "good" : "bad"}>{verdict.message}</Notice>
          )}
        </Dialog>
      )}
    </>
  );
}
