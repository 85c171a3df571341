import { Eye, File } from "lucide-react";
import { createContext, type ReactNode, useContext, useState } from "react";
import { factsOf } from "../../src/protocol/files.ts";
import { essence } from "../../src/protocol/media-types.ts";
import type { Part } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { IconButton, Problem } from "../components/basics.tsx";
import { FileBar } from "./file-bar.tsx";
import { PdfPreview } from "./pdf-preview.tsx";

/** A preview holds the whole file in memory. */
const MAX_PREVIEW_BYTES = 50e6;

/** The files of the agent whose parts are shown. */
export interface AgentFiles {
  has(part: Part): boolean;
  /** Resolves to a URL of this origin that gives the file, once. */
  locate(part: Part, taskId: string | undefined): Promise<string>;
}

export const AgentFilesContext = createContext<AgentFiles | undefined>(undefined);
/** The task whose parts are shown. Reading it again gives new links. */
export const TaskIdContext = createContext<string | undefined>(undefined);

export function StoredFile({ part, files }: { part: Part; files: AgentFiles }): ReactNode {
  const taskId = useContext(TaskIdContext);
  const [preview, setPreview] = useState<{ sha256?: string; bytes: Uint8Array }>();
  const action = useAction();
  const name = part.filename || "file";
  const type = essence(part.mediaType ?? "");
  const { size = 0, sha256 } = factsOf(part) ?? {};
  const shown = preview?.sha256 === sha256 ? preview : undefined;
  const save = async (): Promise<void> =>
    Object.assign(document.createElement("a"), { href: await files.locate(part, taskId), download: "" }).click();
  const show = async (): Promise<void> => {
    const response = await fetch(await files.locate(part, taskId));
    setPreview({ sha256, bytes: new Uint8Array(await response.arrayBuffer()) });
  };
  return (
    <>
      <FileBar icon={File} name={name} type={type} bytes={size} busy={action.busy} onDownload={() => action.run(save)}>
        {type === "application/pdf" && size <= MAX_PREVIEW_BYTES && (
          <IconButton
            icon={Eye}
            label={`Preview ${name}`}
            aria-pressed={shown !== undefined}
            onClick={() => (shown ? setPreview(undefined) : action.busy || action.run(show))}
          />
        )}
      </FileBar>
      <Problem error={action.error} />
      {shown && <PdfPreview bytes={shown.bytes} name={name} />}
    </>
  );
}
