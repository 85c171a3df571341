import { quote } from "shlex";
import { printableLine } from "../../protocol/printable.ts";

/** One word for a shell, and safe to show. Control characters take the `$'…'` form of bash and zsh. */
export function shellWord(word: string): string {
  if (printableLine(word) === word) return quote(word);
  return `$'${Buffer.from(word).toString("hex").replace(/../g, "\\x$&")}'`;
}
