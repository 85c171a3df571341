import type { EventStream } from "../engine/read/follow.ts";

/** Calls `count(1)` before the stream opens, and `count(-1)` when it ends or its caller disconnects. */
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
