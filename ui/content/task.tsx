import { Code, Download, FileText } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Artifact, Message, Task } from "../../src/protocol/types.ts";
import { Badge, CopyButton, Facts, IconButton, PagedList, StateBadge } from "../components/basics.tsx";
import { download, formatTime, pretty } from "../components/format.ts";
import { Parts } from "./parts.tsx";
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
  const hasText = parts.some(({ text }) => text !== undefined);
  const hasData = parts.some(({ data }) => data !== undefined);
  const content = (): string => {
    const data = parts.flatMap((part) => (part.data === undefined ? [] : [part.data]));
    return hasText ? parts.map(({ text = "" }) => text).join("") : pretty(data.length === 1 ? data[0] : data);
  };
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
        {(hasText || hasData) && <CopyButton label="Copy" text={content} />}
        {(hasText || hasData) && (
          <IconButton
            icon={Download}
            label="Download"
            onClick={() => download(name.includes(".") ? name : `${name}.${hasText ? "txt" : "json"}`, content())}
          />
        )}
      </header>
      <Parts of={parts} between="" verbatim={verbatim} />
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
      {(message) => {
        const isUser = message.role === "ROLE_USER";
        const speaker = isUser ? speakerOf?.(message) : undefined;
        return (
          <div className={isUser ? "bubble mine" : "bubble"}>
            <span className={speaker ? "speaker" : "unseen"}>{speaker ?? (isUser ? "You" : "The agent")}:</span>
            <Parts of={message.parts} verbatim={isUser} />
          </div>
        );
      }}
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
