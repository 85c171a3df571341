import type { EventStream } from "../runtime/reader.ts";

/** Counts a stream from before it is opened, with 1, until it ends or its caller goes, with -1. */
export async function whileOpen(
  gone: () => AbortSignal,
  open: () => Promise<EventStream>,
  count: (change: 1 | -1) => void,
): Promise<EventStream> {
  count(1);
  let counted = true;
  const release = (): void => {
    if (counted) count(-1);
    counted = false;
  };
  const failed = (error: unknown): never => {
    release();
    throw error;
  };
  gone().addEventListener("abort", release);
  if (gone().aborted) release();
  const stream = await open().catch(failed);
  return async () => {
    const page = await stream().catch(failed);
    if (page.at(-1)?.final !== false) release();
    return page;
  };
}
