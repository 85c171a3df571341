import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { IconButton } from "../components/basics.tsx";

export function PdfPreview({ bytes, name }: { bytes: Uint8Array; name: string }): ReactNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [wanted, setWanted] = useState(1);
  const [drawn, setDrawn] = useState<{ page: number; pages: number; problem?: string }>();
  useEffect(() => {
    const stop = new AbortController();
    // A canvas takes one drawing at a time, and an abandoned one may still be under way.
    const own = document.createElement("canvas");
    import("./pdf.ts")
      .then(({ drawPage }) => drawPage(bytes, wanted, own, stop.signal))
      .then((pages) => {
        if (stop.signal.aborted || !canvas.current) return;
        Object.assign(canvas.current, { width: own.width, height: own.height }).getContext("2d")?.drawImage(own, 0, 0);
        setDrawn({ page: Math.min(wanted, pages), pages });
      })
      .catch(({ message: problem }: Error) => {
        if (!stop.signal.aborted) setDrawn((before) => ({ page: wanted, pages: before?.pages ?? 0, problem }));
      });
    return () => stop.abort();
  }, [bytes, wanted]);
  const { page = 0, pages = 0, problem } = drawn ?? {};
  return (
    <figure className="pdf">
      <canvas ref={canvas} role="img" aria-label={`Page ${page} of ${name}`} hidden={!drawn || problem !== undefined} />
      <figcaption className="row">
        {pages > 1 && (
          <IconButton
            icon={ChevronLeft}
            label="Previous page"
            aria-disabled={page === 1}
            onClick={() => setWanted(Math.max(1, page - 1))}
          />
        )}
        <small>
          {problem ? `No preview: ${problem}` : drawn ? `Page ${page} of ${pages}` : "Drawing the preview…"}
        </small>
        {pages > 1 && (
          <IconButton
            icon={ChevronRight}
            label="Next page"
            aria-disabled={page === pages}
            onClick={() => setWanted(Math.min(pages, page + 1))}
          />
        )}
      </figcaption>
    </figure>
  );
}
