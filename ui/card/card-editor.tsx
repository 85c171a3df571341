import { jsonParseLinter } from "@codemirror/lang-json";
import { linter } from "@codemirror/lint";
import type { EditorView } from "@codemirror/view";
import { Download, PenLine, RotateCcw } from "lucide-react";
import { type ReactNode, useDeferredValue, useEffect, useMemo, useState } from "react";
import type { SigningKey } from "../../src/card/signing/keys.ts";
import { type Verification, verifyCard } from "../../src/card/signing/verify.ts";
import type { JsonObject } from "../../src/protocol/json.ts";
import { Button, CopyButton, Notice } from "../components/basics.tsx";
import { Editor } from "../components/editor.tsx";
import { download, pretty } from "../components/format.ts";
import { rangeOf } from "../request/json-tree.ts";
import { offerUndo } from "../state/undo.ts";
import { NEW_CARD, readDraft, signDraft, useCardDrafts } from "./card-draft.ts";
import { Findings } from "./findings.tsx";
import { SignDialog } from "./sign-dialog.tsx";

const MAX_UNDERLINES = 100;

/** Underlines each finding at its field. */
const UNDERLINES = linter((view: EditorView) => {
  const reading = readDraft(view.state.doc.toString());
  if (!reading.json) return jsonParseLinter()(view);
  return reading.findings.slice(0, MAX_UNDERLINES).map(({ severity, where, message, fix }) => {
    const path = (where.match(/[^.[\]]+/g) ?? []).map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    return { ...rangeOf(view.state, path), severity, message: `${message} ${fix}` };
  });
});

/** Edits a copy of `card`, or a new card. The agent's own card does not change. */
export function CardEditor({ tabId, card }: { tabId: string; card: JsonObject | undefined }): ReactNode {
  const draft = useCardDrafts((drafts) => drafts[tabId]);
  const [isSigning, setSigning] = useState(false);
  const original = useMemo(() => pretty(card ?? NEW_CARD), [card]);
  const { text = original, publicKey } = draft ?? {};
  const settled = useDeferredValue(text);
  const reading = useMemo(() => readDraft(settled), [settled]);
  const reset = (): void => {
    useCardDrafts.set(tabId, undefined);
    offerUndo("The card's edits were discarded", () => useCardDrafts.set(tabId, draft));
  };
  const sign = async (key: SigningKey): Promise<void> =>
    useCardDrafts.set(tabId, { text: await signDraft(text, key), publicKey: JSON.stringify(key.publicJwk) });
  return (
    <div className="stack">
      <div className="row">
        <Button icon={PenLine} disabled={!reading.json} onClick={() => setSigning(true)}>
          Sign…
        </Button>
        <CopyButton label="Copy the card" text={() => text}>
          Copy the card
        </CopyButton>
        <Button icon={Download} onClick={() => download("agent-card.json", text)}>
          Download the card
        </Button>
        {draft && (
          <Button look="quiet" icon={RotateCcw} onClick={reset}>
            Discard the edits
          </Button>
        )}
      </div>
      <div className="card-editor">
        <div className="boxed tall">
          <Editor
            label="The card to edit"
            value={text}
            extension={UNDERLINES}
            onChange={(next) => useCardDrafts.set(tabId, { text: next, publicKey })}
          />
        </div>
        <section className="stack" aria-label="Findings of the edited card">
          {reading.json && publicKey && <OwnSignature json={reading.json} publicKey={publicKey} />}
          {reading.json ? <Findings result={reading} /> : <Notice tone="bad">{reading.problem}</Notice>}
        </section>
      </div>
      {isSigning && <SignDialog onSign={sign} onClose={() => setSigning(false)} />}
    </div>
  );
}

/** Verifies the text again after each edit, with the public half of the key that signed it. */
function OwnSignature({ json, publicKey }: { json: JsonObject; publicKey: string }): ReactNode {
  const [checked, setChecked] = useState<Verification & { of: object }>();
  useEffect(() => {
    let isCurrent = true;
    void verifyCard(json, [JSON.parse(publicKey)]).then((verdict) => isCurrent && setChecked({ ...verdict, of: json }));
    return () => {
      isCurrent = false;
    };
  }, [json, publicKey]);
  if (checked?.status !== "valid")
    return (
      checked?.status === "invalid" && (
        <Notice tone="bad">The card has changed since it was signed. Sign it again.</Notice>
      )
    );
  return (
    <Notice tone={checked.of === json ? "good" : "plain"}>
      <p>{checked.message}</p>
      <CopyButton label="Copy the public key" text={() => pretty({ keys: [JSON.parse(publicKey)] })}>
        Copy the public key
      </CopyButton>
    </Notice>
  );
}
