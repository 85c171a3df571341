/**
 * Resolves `errand` to the running copy in all the code that an agent loads. So an agent needs no local install, and if
 * it has one, its errors are still instances of this server's classes.
 */
import Module, { createRequire, type ResolveHook, register } from "node:module";
import { fileURLToPath } from "node:url";

const OWN = /^errand(\/|$)/;

/** The hook for `import`. A package can import itself by name, so resolving from this file finds this copy. */
export const resolve: ResolveHook = (specifier, context, next) =>
  next(specifier, OWN.test(specifier) ? { ...context, parentURL: import.meta.url } : context);

/** The files of the other entry points, for a loader that resolves imports by itself. */
export function ownEntryPoints(): Record<string, string> {
  const require = createRequire(import.meta.url);
  const names = ["errand/client", "errand/integrations", "errand/testing"];
  return Object.fromEntries(names.map((name) => [name, require.resolve(name)]));
}

export function pinOwnPackage(): void {
  register(import.meta.url);
  // Node 20 has no public hook for `require`.
  const loader = Module as unknown as { _resolveFilename(request: string, ...rest: unknown[]): string };
  const next = loader._resolveFilename.bind(loader);
  loader._resolveFilename = (request, ...rest) =>
    next(OWN.test(request) ? fileURLToPath(import.meta.resolve(request)) : request, ...rest);
}
