import { quote } from "shlex";
import { printableLine } from "../../protocol/printable.ts";

/** Quotes one word for a shell, and makes it safe to print. Control characters use the `$'…'` form of bash and zsh. */
export function shellWord(word: string): string {
  if (printableLine(word) === word) return quote(word);
  return `$'${Buffer.from(word).toString("hex").replace(/../g, "\\x$&")}'`;
}
