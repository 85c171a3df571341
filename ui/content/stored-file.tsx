import { Download, File } from "lucide-react";
import { createContext, type ReactNode, useContext } from "react";
import { factsOf } from "../../src/protocol/files.ts";
import { essence } from "../../src/protocol/media-types.ts";
import type { Part } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { Button, Problem } from "../components/basics.tsx";
import { size } from "../components/format.ts";

/** The files of the agent whose parts are shown. */
export interface AgentFiles {
  has(part: Part): boolean;
  download(part: Part, taskId: string | undefined): Promise<void>;
}

export const AgentFilesContext = createContext<AgentFiles | undefined>(undefined);
/** The task whose parts are shown. Reading it again gives new links. */
export const TaskIdContext = createContext<string | undefined>(undefined);

export function StoredFile({ part, files }: { part: Part; files: AgentFiles }): ReactNode {
  const taskId = useContext(TaskIdContext);
  const action = useAction();
  const name = part.filename || "file";
  return (
    <>
      <div className="file">
        <File aria-hidden />
        <span className="grow">
          <strong>{name}</strong>{" "}
          <small>{[essence(part.mediaType ?? ""), size(factsOf(part)?.size ?? 0)].filter(Boolean).join(" · ")}</small>
        </span>
        <Button
          icon={Download}
          look="quiet"
          aria-label={`Download ${name}`}
          disabled={action.busy}
          onClick={() => action.run(() => files.download(part, taskId))}
        >
          Download
        </Button>
      </div>
      <Problem error={action.error} />
    </>
  );
}
