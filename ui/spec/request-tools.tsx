/** Exports a request: as code, or into the document. */
import { CodeXml, FilePlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type CredentialSlot, type Snippet, snippets } from "../../src/openapi/snippets.ts";
import type { Auth } from "../../src/workbench/api.ts";
import { Button, CopyButton, Problem } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { Editor } from "../components/editor.tsx";
import { Tabs } from "../components/tabs.tsx";
import { placeOf, publicCall, useDocument } from "../state/document.ts";
import type { Tab } from "../state/model.ts";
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

function slotOf(auth: Auth): CredentialSlot | "none" {
  if (auth.kind === "none") return "none";
  if (auth.kind !== "apiKey")
    return { in: "header", name: "Authorization", prefix: auth.kind === "basic" ? "Basic " : "Bearer " };
  return auth.in === "cookie"
    ? { in: "header", name: "Cookie", prefix: `${auth.name}=` }
    : { in: auth.in, name: auth.name, prefix: "" };
}

function Snippets({ tab }: { tab: Tab }): ReactNode {
  let all: Snippet[];
  try {
    all = snippets(publicCall(tab), slotOf(tab.draft.auth));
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
            The credential comes from the variable A2A_TOKEN. Your own headers are left out.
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
