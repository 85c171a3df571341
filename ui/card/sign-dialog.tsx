import { type ReactNode, useState } from "react";
import { readSigningKey, type SigningKey } from "../../src/card/signing/keys.ts";
import { tryParseJson } from "../../src/protocol/json.ts";
import { useAction } from "../components/action.ts";
import { Button, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { FileButton, Form, TextField } from "../components/fields.tsx";

/** The key is only this dialog's state. It is used in the page, and goes neither to the process nor to any storage. */
export function SignDialog({
  onSign,
  onClose,
}: {
  onSign(key: SigningKey): Promise<void>;
  onClose(): void;
}): ReactNode {
  const [text, setText] = useState("");
  const action = useAction();
  const sign = (): void =>
    void action.run(async () => {
      // The parser's own message would quote the key.
      await onSign(await readSigningKey(tryParseJson(text.trim()), "The key"));
      onClose();
    });
  return (
    <Dialog
      title="Sign the card"
      onClose={onClose}
      actions={
        <Button look="primary" disabled={action.busy} onClick={sign}>
          Sign
        </Button>
      }
    >
      <Form className="stack" onSubmit={sign}>
        <TextField
          secret
          label="Private key (JWK)"
          hint="An EC, Ed25519 or RSA key. It stays in this page, and is forgotten when this dialog closes. The card's signatures are replaced."
          value={text}
          onChange={setText}
        />
        <div className="row">
          <FileButton onFiles={([file]) => file && action.run(async () => setText(await file.text()))}>
            Choose a key file
          </FileButton>
        </div>
      </Form>
      <Problem error={action.error} />
    </Dialog>
  );
}
