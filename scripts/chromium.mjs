/** Finds the browser for the tests and the benchmark. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export const INSTALL_CHROMIUM = "Run: apt-get install chromium, or set CHROMIUM to the path of Chromium or Chrome.";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const ON_MACOS = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

/** The path in CHROMIUM, or else that of the first one installed. */
export function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.CHROMIUM || [...onPath, ...ON_MACOS].find(existsSync);
}
