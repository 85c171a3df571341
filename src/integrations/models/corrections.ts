/** What the caller sends while the loop works. */
import type { TaskContext } from "../../index.ts";
import { type InputPiece, readInput } from "./turns.ts";

/** The pieces of each correction since the last call. It is recorded, so a replay gets the same. */
export async function readCorrections(task: TaskContext): Promise<InputPiece[][]> {
  const corrections: InputPiece[][] = [];
  for (const input of await task.messages()) corrections.push(await readInput(task, input));
  return corrections;
}
