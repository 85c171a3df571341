/**
 * Resolves `errand` to the running copy in all the code that an agent loads. So an agent needs no local install, and if
 * it has one, its errors are still instances of this server's classes.
 */
import Module, { createRequire, type InitializeHook, type ResolveHook, register } from "node:module";
import { dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const OWN = /^errand(\/|$)/;
const FRAMEWORK = /^(ai|@openai\/agents|@langchain\/[^/]+)(\/|$)/;
const ADAPTERS = new URL("../integrations/", import.meta.url).href;

/** Set in Node's thread for hooks: the folder of the user's file that is being loaded. */
let usersFolder: string | undefined;

export const initialize: InitializeHook<string> = (url) => {
  usersFolder = url;
};

/** The hook for `import`. */
export const resolve: ResolveHook = async (specifier, context, next) => {
  const { parentURL } = context;
  // A package can import itself by name, so resolving from this file finds this copy.
  if (OWN.test(specifier)) return next(specifier, { ...context, parentURL: import.meta.url });
  if (!FRAMEWORK.test(specifier) || !parentURL?.startsWith(ADAPTERS)) return next(specifier, context);
  // An adapter needs the copy of its framework that made the user's models and tools, if the project has one.
  try {
    return await next(specifier, { ...context, parentURL: usersFolder });
  } catch {
    return next(specifier, { ...context, parentURL });
  }
};

/** The files of the other entry points, for a loader that resolves imports by itself. */
export function ownEntryPoints(): Record<string, string> {
  const require = createRequire(import.meta.url);
  const paths = Object.keys(require("errand/package.json").exports).filter((path) => !/^\.$|\.json$/.test(path));
  return Object.fromEntries(paths.map((path) => `errand${path.slice(1)}`).map((name) => [name, require.resolve(name)]));
}

let hookedFolder: string | undefined;

/** Call it before loading each of the user's files. `file` is an absolute path. */
export function pinOwnPackage(file: string): void {
  const folder = pathToFileURL(`${dirname(file)}/`).href;
  if (hookedFolder === undefined) pinRequire();
  if (hookedFolder !== folder) register(import.meta.url, { data: folder });
  hookedFolder = folder;
}

/** Node 20 has no public hook for `require`. */
function pinRequire(): void {
  const loader = Module as unknown as { _resolveFilename(request: string, ...rest: unknown[]): string };
  const next = loader._resolveFilename.bind(loader);
  loader._resolveFilename = (request, ...rest) =>
    next(OWN.test(request) ? fileURLToPath(import.meta.resolve(request)) : request, ...rest);
}
