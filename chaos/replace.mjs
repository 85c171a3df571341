/** For a file that the run adapts: a change to it must not go by unnoticed. */
export function replaceOrThrow(file, text, from, to) {
  if (!text.includes(from)) throw new Error(`${file} no longer holds "${from}". Bring chaos/ up to date with it.`);
  return text.replaceAll(from, to);
}
