import { quote } from "shlex";
import { printableLine } from "../../protocol/printable.ts";

/** Quotes one word for a shell, and makes it safe to print. Control characters use the `$'…'` form of bash and zsh. */
export function shellWord(word: string): string {
  if (printableLine(word) === word) return quote(word);
  return `$'${Buffer.from(word).toString("hex").replace(/../g, "\\x$&")}'`;
}

/** How the user's shell can start this command. In a clone, or installed in a project, it is not on the PATH. */
export function programName(): string {
  const path = process.argv[1] ?? "";
  if (/node_modules[\\/]\.bin[\\/]/.test(path)) return shellWord(path);
  return process.env.npm_lifecycle_event === "start" ? `node ${shellWord(path)}` : "errand";
}
