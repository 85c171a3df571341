/** Exports a request: as code, or into the document. */
import { CodeXml, FilePlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { slotOf } from "../../src/openapi/security.ts";
import { type Snippet, snippets } from "../../src/openapi/snippets.ts";
import { isSecretHeader } from "../../src/workbench/secret-rules.ts";
import { Button, CopyButton, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Editor } from "../components/editor.tsx";
import { Tabs } from "../components/tabs.tsx";
import { placeOf, useDocument } from "../state/document.ts";
import type { Tab } from "../state/model.ts";
import { sentHeaders } from "../state/prepare.ts";
import { publicCall, publicHeaders, securityOfDraft } from "../state/public-call.ts";
import { SaveToSpecDialog } from "./dialogs.tsx";

export function RequestTools({ tab }: { tab: Tab }): ReactNode {
  const [dialog, setDialog] = useState<"code" | "save">();
  const place = useDocument(({ outline }) => placeOf(tab, outline));
  const close = (): void => setDialog(undefined);
  return (
    <>
      <Button look="quiet" icon={CodeXml} onClick={() => setDialog("code")}>
        Code
      </Button>
      {!place && (
        <Button look="quiet" icon={FilePlus} onClick={() => setDialog("save")}>
          Save to spec
        </Button>
      )}
      {dialog === "code" && (
        <Dialog title="The request as code" wide onClose={close}>
          <Snippets tab={tab} />
        </Dialog>
      )}
      {dialog === "save" && <SaveToSpecDialog tab={tab} onClose={close} />}
    </>
  );
}

function Snippets({ tab }: { tab: Tab }): ReactNode {
  const { security = [], securitySchemes = {} } = securityOfDraft(tab.draft) ?? {};
  const slot = slotOf(security, (name) => securitySchemes[name]);
  const leftOut = sentHeaders(tab.draft)
    .filter(
      (header) =>
        isSecretHeader(header) && (slot === "none" || slot.name.toLowerCase() !== header.name.trim().toLowerCase()),
    )
    .map(({ name }) => name.trim());
  let all: Snippet[];
  try {
    all = snippets(publicCall(tab), slot, publicHeaders(tab));
  } catch (error) {
    return <Problem error={error as Error} />;
  }
  const panes = all.map(({ label, code }) => ({
    id: label,
    label,
    content: (
      <div className="stack">
        <div className="boxed">
          <Editor label={`${label} code`} value={code} plain />
        </div>
        <div className="row">
          <small className="remark">
            {slot !== "none" && "The credential comes from the variable A2A_TOKEN. "}
            {leftOut.length > 0 && `These secret headers are left out: ${leftOut.join(", ")}.`}
          </small>
          <CopyButton label="Copy" text={() => code}>
            Copy
          </CopyButton>
        </div>
      </div>
    ),
  }));
  return <Tabs className="flowing" label="Language" panes={panes} />;
}
