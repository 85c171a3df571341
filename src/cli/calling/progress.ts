const BAR_WIDTH = 20;

/** A line for the status line. The name comes last, because a narrow terminal cuts the line. */
export function describeTransfer(verb: string, name: string, bytes: number, total: number | undefined): string {
  if (!total) return `${verb} ${megabytes(bytes)} MB ${name}`;
  const filled = Math.floor((bytes / total) * BAR_WIDTH);
  const bar = "█".repeat(filled).padEnd(BAR_WIDTH, "░");
  return `${verb} ${bar} ${Math.floor((bytes / total) * 100)}% ${megabytes(bytes)}/${megabytes(total)} MB ${name}`;
}

function megabytes(bytes: number): string {
  return (bytes / 1e6).toFixed(1);
}
