import { Code, Download, FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Artifact, Message, Task } from "../../src/protocol/types.ts";
import { Badge, CopyButton, Facts, IconButton, PagedList, StateBadge } from "../components/basics.tsx";
import { download, formatTime } from "../components/format.ts";
import { dataListOf, dataTextOf } from "./data-part.ts";
import { MessageView } from "./message.tsx";
import { fileNameOf, Pieces } from "./parts.tsx";
import { piecesOf } from "./pieces.ts";
import { TaskIdContext } from "./stored-file.tsx";

const PAGE_SIZE = 30;

export function Artifacts({ of = [] }: { of: readonly Artifact[] | undefined }): ReactNode {
  return (
    <PagedList of={of} pageSize={PAGE_SIZE}>
      {(artifact) => <ArtifactView artifact={artifact} />}
    </PagedList>
  );
}

function ArtifactView({ artifact }: { artifact: Artifact }): ReactNode {
  const [verbatim, setVerbatim] = useState(false);
  const { parts, description } = artifact;
  const name = artifact.name || artifact.artifactId;
  const pieces = piecesOf(parts, true);
  const hasText = pieces.some(({ text }) => text !== undefined);
  const [first] = pieces;
  // One text, one value or a list of values is one file, with its buttons in the header. Otherwise each has its own.
  const isList = pieces.every(({ data, filename }) => data !== undefined && !filename);
  const whole = isList || (pieces.length === 1 && hasText) ? first : undefined;
  const content = (): string =>
    whole?.text ?? (whole && pieces.length === 1 ? dataTextOf(whole.part) : dataListOf(pieces.map(({ part }) => part)));
  return (
    <article className="artifact" aria-label={`Artifact ${name}`}>
      <header>
        <FileText aria-hidden />
        <strong className="grow" title={description}>
          {name}
        </strong>
        {artifact.metadata?.incomplete === true && <Badge tone="warn">Incomplete</Badge>}
        {hasText && (
          <IconButton
            icon={Code}
            label="Show the source"
            aria-pressed={verbatim}
            onClick={() => setVerbatim(!verbatim)}
          />
        )}
        {whole && <CopyButton label="Copy" text={content} />}
        {whole && (
          <IconButton icon={Download} label="Download" onClick={() => download(fileNameOf(whole, name), content())} />
        )}
      </header>
      <Pieces of={pieces} name={name} verbatim={verbatim} bars={whole ? "none" : "all"} />
    </article>
  );
}

/** With `speakerOf`, each message of a user is headed by that name. */
export function Messages({
  of,
  speakerOf,
}: {
  of: readonly Message[];
  speakerOf?(message: Message): string;
}): ReactNode {
  return (
    <PagedList of={of} pageSize={PAGE_SIZE}>
      {(message) => (
        <MessageView message={message} speaker={message.role === "ROLE_USER" ? speakerOf?.(message) : undefined} />
      )}
    </PagedList>
  );
}

export function Id({ of, name }: { of: string; name: string }): ReactNode {
  return (
    <span className="id">
      <code title={of}>{of}</code>
      <CopyButton label={`Copy the ${name}`} text={() => of} />
    </span>
  );
}

export function TaskView({ task }: { task: Task }): ReactNode {
  const { state, timestamp, message } = task.status;
  return (
    <TaskIdContext value={task.id}>
      <Facts
        of={[
          [
            "State",
            <>
              <StateBadge state={state} /> {timestamp && <small>{formatTime(timestamp)}</small>}
            </>,
          ],
          ["Task", <Id key="id" of={task.id} name="task's id" />],
          ["Context", task.contextId ? <Id key="id" of={task.contextId} name="context's id" /> : undefined],
        ]}
      />
      {message && <Messages of={[message]} />}
      <Artifacts of={task.artifacts} />
    </TaskIdContext>
  );
}
