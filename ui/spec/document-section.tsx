import { BookOpen, Download, Upload } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Outline } from "../../src/workbench/documents/api.ts";
import { useAction } from "../components/action.ts";
import { Badge, CopyButton, IconButton, PagedList, Problem, Scroller } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { FileButton, Input } from "../components/fields.tsx";
import { count, download } from "../components/format.ts";
import { request } from "../state/api.ts";
import { importDocument, llmText, openOperation, useDocument } from "../state/document.ts";
import { useWorkspace } from "../state/workspace.ts";

const ACCEPTED = ".yaml,.yml,.json";
/** With more operations than this, the list gets a filter. */
const MAX_UNFILTERED = 12;

/** The sidebar's list of the document's operations. */
export function DocumentSection(): ReactNode {
  const outline = useDocument((document) => document.outline);
  const action = useAction();
  const onFiles = ([file]: File[]): void => void (file && action.run(() => importDocument(file)));
  const save = (route: string, name: string) => () =>
    action.run(async () => download(name, await (await request(`document/${route}`)).blob()));
  return (
    <section aria-label="Document">
      <div className="row">
        <h2 className="grow">Document</h2>
        {outline && (
          <>
            <CopyButton label="Copy the document for an LLM" text={() => llmText()} />
            <IconButton icon={BookOpen} label="Download the docs site" onClick={save("site", "index.html")} />
            <IconButton
              icon={Download}
              label="Download the document"
              onClick={save("text", outline.name.replace(/^.*[\\/]/, ""))}
            />
          </>
        )}
        <FileButton className="button quiet square" accept={ACCEPTED} onFiles={onFiles}>
          <Upload aria-hidden />
          <span className="unseen">Import an OpenAPI document</span>
        </FileButton>
      </div>
      <Problem error={action.error} />
      {outline ? (
        <Operations
          outline={outline}
          onOpen={(id) => action.run(() => openOperation({ document: outline.path, id }))}
        />
      ) : (
        <small>Import an OpenAPI document, or start one with "Save to spec".</small>
      )}
    </section>
  );
}

function Operations({ outline, onOpen }: { outline: Outline; onOpen(id: string): void }): ReactNode {
  const { title, name, path, operations, findings } = outline;
  const [filter, setFilter] = useState("");
  const active = useWorkspace(({ tabs, activeId }) => tabs.find(({ id }) => id === activeId)?.place);
  const fitting = operations.filter(({ id, summary }) =>
    `${id} ${summary}`.toLowerCase().includes(filter.trim().toLowerCase()),
  );
  return (
    <>
      <div className="document-head">
        <strong>{title}</strong>
        <small title={path}>{name}</small>
        {findings.length > 0 && <Findings outline={outline} />}
        {operations.length > MAX_UNFILTERED && (
          <Input aria-label="Filter the operations" placeholder="Filter" value={filter} onChange={setFilter} />
        )}
      </div>
      <PagedList of={fitting} pageSize={100}>
        {({ id, kind, summary, label }) => {
          const text = (
            <span className="grow">
              {summary || id}
              <small>
                {label} · {id}
              </small>
            </span>
          );
          if (kind !== "a2a")
            return (
              <div className="item foreign" title="Not an A2A operation, so it is left as it is">
                {text}
              </div>
            );
          return (
            <button
              type="button"
              className="item"
              title={id}
              aria-current={active?.document === path && active.id === id}
              onClick={() => onOpen(id)}
            >
              {text}
            </button>
          );
        }}
      </PagedList>
    </>
  );
}

function Findings({ outline: { name, findings } }: { outline: Outline }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const toneOf = (isError: boolean): "bad" | "warn" => (isError ? "bad" : "warn");
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        <Badge tone={toneOf(findings.some(({ severity }) => severity === "error"))}>
          {count(findings.length, "finding")}
        </Badge>
      </button>
      {isOpen && (
        <Dialog title={`Findings in ${name}`} onClose={() => setOpen(false)}>
          <Scroller label="Findings" className="stack">
            <PagedList of={findings} pageSize={100}>
              {({ severity, line, message, rule }) => (
                <div className="finding">
                  <Badge tone={toneOf(severity === "error")}>{severity}</Badge>
                  <p>
                    Line {line}: {message} <span className="muted">({rule})</span>
                  </p>
                </div>
              )}
            </PagedList>
          </Scroller>
        </Dialog>
      )}
    </>
  );
}
