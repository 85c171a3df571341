/** The package.json of a project that Errand writes. */

/** The fields that are read from Errand's own package.json. */
export interface Manifest {
  name: string;
  version: string;
  engines: { node: string };
  /** No dependency needs its install script. A project that does not say so gets a warning from npm. */
  allowScripts: Record<string, boolean>;
  dependencies: Record<string, string>;
  devDependencies: Record<string, string>;
}

/** Any text, cut down to lower-case ASCII words that are safe in a path, a shell and Markdown. */
export function packageName(title: string): string {
  const words = title
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z\d]+/g);
  const slug = words?.join("-").slice(0, 100) ?? "agent";
  // A package named "errand" would import itself.
  return slug === "errand" ? `${slug}-agent` : slug;
}

export function prettyJson(value: unknown): string {
  return `${JSON.stringify(value, undefined, 2)}\n`;
}
