/** What every agent streams and every reader expects. Each chunk holds its number, so a gap or a repeat shows. */
export function chunkAt(index, bytes) {
  return `${index} `.padStart(bytes, ".");
}
