// Reads what the built modules and their type declarations import.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseSync } from "rolldown/utils";

/** The files under `folder` with this ending, apart from the browser app. */
export function modulesIn(folder, ending) {
  return readdirSync(folder, { recursive: true })
    .filter((path) => path.endsWith(ending) && !/^ui[\\/]/.test(path))
    .map((path) => join(folder, path));
}

/** "hono" for "hono/cors". */
export function packageOf(specifier) {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

/** Each import and re-export: its specifier, where that stands with its quotes, and the names taken ("*" for all). */
export function importsOf(file, code) {
  const { staticImports, staticExports, dynamicImports } = parseSync(file, code).module;
  const nameOf = ({ importName: { kind, name } }) => name ?? (kind === "Default" ? "default" : "*");
  const found = [
    ...staticImports.map(({ moduleRequest, entries }) => [moduleRequest, entries.map(nameOf)]),
    ...staticExports.flatMap(({ entries }) => entries.map((entry) => [entry.moduleRequest, [nameOf(entry)]])),
    ...dynamicImports.map(({ moduleRequest }) => [moduleRequest, ["*"]]),
  ];
  const byStart = new Map();
  for (const [request, names] of found) {
    if (!request || !/["']/.test(code[request.start])) continue;
    const { start, end } = request;
    const all = [...(byStart.get(start)?.names ?? []), ...names];
    byStart.set(start, { specifier: code.slice(start + 1, end - 1), names: all, start, end });
  }
  return [...byStart.values()];
}
