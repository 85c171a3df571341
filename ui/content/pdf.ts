/** Draws a PDF's pages with PDF.js, which is loaded on first use. No script, form or link of the file is run. */
import {
  GlobalWorkerOptions,
  getDocument,
  type PDFDocumentLoadingTask,
  PDFWorker,
} from "pdfjs-dist/legacy/build/pdf.mjs";
import workerUrl from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";

/** The longer side of a drawn page, in pixels. */
const SIDE = 1400;

GlobalWorkerOptions.workerSrc = workerUrl;
const worker = new PDFWorker();

/** Resolves to the number of pages. */
export async function drawPage(
  bytes: Uint8Array,
  number: number,
  canvas: HTMLCanvasElement,
  signal: AbortSignal,
): Promise<number> {
  signal.throwIfAborted();
  // The worker takes the bytes that it is given. The page's policy allows neither eval nor WebAssembly.
  const loading: PDFDocumentLoadingTask = getDocument({
    data: bytes.slice(),
    worker,
    isEvalSupported: false,
    useWasm: false,
    verbosity: 0,
  });
  signal.addEventListener("abort", () => void loading.destroy());
  const document = await loading.promise;
  const page = await document.getPage(Math.min(number, document.numPages));
  const { width, height } = page.getViewport({ scale: 1 });
  const viewport = page.getViewport({ scale: SIDE / Math.max(width, height) });
  Object.assign(canvas, { width: viewport.width, height: viewport.height });
  await page.render({ canvas, viewport }).promise;
  return document.numPages;
}
