import { Download, File, Link } from "lucide-react";
import { memo, type ReactNode, useContext } from "react";
import { essence } from "../../src/protocol/media-types.ts";
import type { Part } from "../../src/protocol/types.ts";
import { Button, ExternalLink, PagedList } from "../components/basics.tsx";
import { download, pretty, size } from "../components/format.ts";
import { isCheap } from "./markdown-cost.ts";
import { AgentFilesContext, StoredFile } from "./stored-file.tsx";
import { Prose, Verbatim } from "./text.tsx";

/** An SVG can hold a script, so it is shown as its source. */
const PICTURE = /^image\/(png|jpeg|gif|webp|avif)$/;
const READABLE = /^text\/|[/+](json|xml)$/;
const PROSE = /^(text\/(plain|markdown))?$/;
const PAGE_SIZE = 50;

function isProse({ mediaType = "" }: Part): boolean {
  return PROSE.test(essence(mediaType));
}

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}

/** Joins consecutive text parts of one media type. `between` is "" for the chunks of an artifact. */
function joinTexts(parts: readonly Part[], between: string): Part[] {
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    const continues =
      last?.text !== undefined && part.text !== undefined && (part.mediaType ?? last.mediaType) === last.mediaType;
    if (continues) last.text += between + part.text;
    else joined.push(part.text === undefined ? part : { ...part });
  }
  return joined;
}

/** `verbatim` shows text without rendering Markdown. */
export function Parts({
  of,
  between = "\n\n",
  verbatim = false,
}: {
  of: readonly Part[];
  between?: string;
  verbatim?: boolean;
}): ReactNode {
  const parts = joinTexts(of, between);
  const isPlain = verbatim || !isCheap(parts.flatMap((part) => (isProse(part) && part.text) || []));
  return (
    <div className="parts">
      <PagedList of={parts} pageSize={PAGE_SIZE}>
        {(part) => <PartView part={part} verbatim={isPlain} />}
      </PagedList>
    </div>
  );
}

const PartView = memo(({ part, verbatim }: { part: Part; verbatim: boolean }): ReactNode => {
  const { text, raw, url, filename } = part;
  const type = essence(part.mediaType ?? "");
  if (text !== undefined) return isProse(part) && !verbatim ? <Prose text={text} /> : <Verbatim text={text} />;
  if (raw !== undefined) return <FilePart raw={raw} type={type} name={filename || "file"} />;
  if (url === undefined) return <Verbatim text={pretty(part.data)} json />;
  return <UrlPart part={part} url={url} />;
});

function UrlPart({ part, url }: { part: Part; url: string }): ReactNode {
  const files = useContext(AgentFilesContext);
  if (files?.has(part)) return <StoredFile part={part} files={files} />;
  const { filename } = part;
  return (
    <div className="file">
      <Link aria-hidden />
      <span className="grow">
        {filename && <strong>{filename} </strong>}
        <ExternalLink href={url} />
      </span>
      <small>Not fetched</small>
    </div>
  );
}

function FilePart({ raw, type, name }: { raw: string; type: string; name: string }): ReactNode {
  return (
    <>
      <div className="file">
        <File aria-hidden />
        <span className="grow">
          <strong>{name}</strong>{" "}
          <small>{[type, size(Math.floor(raw.replace(/=+$/, "").length * 0.75))].filter(Boolean).join(" · ")}</small>
        </span>
        <Button
          icon={Download}
          look="quiet"
          aria-label={`Download ${name}`}
          onClick={() => download(name, bytesOf(raw))}
        >
          Download
        </Button>
      </div>
      {PICTURE.test(type) && <img src={`data:${type};base64,${raw}`} alt={name} />}
      {READABLE.test(type) && <Verbatim text={new TextDecoder().decode(bytesOf(raw))} />}
    </>
  );
}
