import { Braces, File, FileText, Link } from "lucide-react";
import mime from "mime/lite";
import { type ReactNode, useContext, useMemo } from "react";
import { essence } from "../../src/protocol/media-types.ts";
import type { Part } from "../../src/protocol/types.ts";
import { CopyButton, ExternalLink, PagedList } from "../components/basics.tsx";
import { download } from "../components/format.ts";
import { Code, languageOf } from "./code.tsx";
import { dataTextOf } from "./data-part.ts";
import { FileBar } from "./file-bar.tsx";
import { isCheap } from "./markdown-cost.ts";
import { PdfPreview } from "./pdf-preview.tsx";
import { binaryOf, bytesOf, type Piece, piecesOf, sizeOf } from "./pieces.ts";
import { AgentFilesContext, StoredFile } from "./stored-file.tsx";
import { Prose, Verbatim } from "./text.tsx";

/** An SVG can hold a script, so it is shown as its source. */
const PICTURE = /^image\/(png|jpeg|gif|webp|avif)$/;
const READABLE = /^text\/|[/+](json|xml)$/;
const PAGE_SIZE = 50;

function typeOf({ mediaType, filename = "" }: Part): string {
  return essence(mediaType || (mime.getType(filename) ?? ""));
}

function isProse(piece: Piece): boolean {
  const type = typeOf(piece);
  return type === "text/markdown" || (!piece.filename && (type === "" || type === "text/plain"));
}

/** The piece's own file name, or else `fallback` with the extension of its type. */
export function fileNameOf(piece: Piece, fallback: string): string {
  const usual = piece.data !== undefined ? "json" : piece.text !== undefined ? "txt" : undefined;
  const extension = mime.getExtension(typeOf(piece)) || usual;
  return piece.filename || (fallback.includes(".") || !extension ? fallback : `${fallback}.${extension}`);
}

/** `verbatim` shows text without rendering Markdown. */
export function Parts({ of, verbatim = false }: { of: readonly Part[]; verbatim?: boolean }): ReactNode {
  return <Pieces of={piecesOf(of, false)} verbatim={verbatim} />;
}

interface PiecesProps {
  of: Piece[];
  verbatim: boolean;
  /** For a file that has no name. */
  name?: string;
  /** Which texts and values get their own Copy and Download. */
  bars?: "named" | "all" | "none";
}

export function Pieces({ of, verbatim, name = "file", bars = "named" }: PiecesProps): ReactNode {
  const isPlain = verbatim || !isCheap(of.flatMap((piece) => (isProse(piece) && piece.text) || []));
  return (
    <div className="parts">
      <PagedList of={of} pageSize={PAGE_SIZE}>
        {(piece) => {
          const { chunks, url, filename, part } = piece;
          if (chunks) return <FilePiece chunks={chunks} type={typeOf(piece)} name={fileNameOf(piece, name)} />;
          if (url !== undefined) return <UrlPart part={part} url={url} />;
          return (
            <>
              {(bars === "all" || (bars === "named" && filename)) && (
                <TextBar piece={piece} name={fileNameOf(piece, name)} />
              )}
              <TextPiece piece={piece} verbatim={isPlain} />
            </>
          );
        }}
      </PagedList>
    </div>
  );
}

function TextPiece({ piece, verbatim }: { piece: Piece; verbatim: boolean }): ReactNode {
  const { text, part, filename } = piece;
  if (text === undefined) return <Verbatim text={dataTextOf(part)} json />;
  if (!isProse(piece)) return <Source text={text} type={typeOf(piece)} name={filename} />;
  return verbatim ? <Verbatim text={text} /> : <Prose text={text} type={typeOf(piece)} />;
}

function Source({ text, type, name }: { text: string; type: string; name: string | undefined }): ReactNode {
  const language = languageOf(text, name?.split(".").at(-1), type.split(/[/+]|\bx-/).at(-1));
  if (!language) return <Verbatim text={text} />;
  return (
    <pre className="verbatim">
      <Code text={text} language={language} />
    </pre>
  );
}

function TextBar({ piece, name }: { piece: Piece; name: string }): ReactNode {
  const content = (): string => piece.text ?? dataTextOf(piece.part);
  return (
    <FileBar
      icon={piece.text === undefined ? Braces : FileText}
      name={name}
      type={typeOf(piece)}
      onDownload={() => download(name, content())}
    >
      <CopyButton label={`Copy ${name}`} text={content} />
    </FileBar>
  );
}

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

function FilePiece({ chunks, type, name }: { chunks: string[]; type: string; name: string }): ReactNode {
  return (
    <>
      <FileBar
        icon={File}
        name={name}
        type={type}
        bytes={sizeOf(chunks)}
        onDownload={() => download(name, bytesOf(chunks))}
      />
      <Preview joined={chunks.join(" ")} type={type} name={name} />
    </>
  );
}

/** The chunks come as one string, so that a poll that brings the same file does not draw it again. */
function Preview({ joined, type, name }: { joined: string; type: string; name: string }): ReactNode {
  return useMemo(() => {
    const chunks = joined.split(" ");
    if (type === "application/pdf") return <PdfPreview bytes={bytesOf(chunks)} name={name} />;
    if (READABLE.test(type)) return <Source text={new TextDecoder().decode(bytesOf(chunks))} type={type} name={name} />;
    if (PICTURE.test(type)) return <img src={`data:${type};base64,${btoa(binaryOf(chunks))}`} alt={name} />;
    return null;
  }, [joined, type, name]);
}
