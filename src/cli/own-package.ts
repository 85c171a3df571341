/**
 * Makes `errand` mean the running copy in all the code that an agent loads. So an agent needs no install beside it,
 * and where there is another one, its errors are still the classes that this server knows.
 */
import Module, { createRequire, type ResolveHook, register } from "node:module";
import { fileURLToPath } from "node:url";

const OWN = /^errand(\/|$)/;

/** For `import`. A package can name itself, so asking from this file finds this copy. */
export const resolve: ResolveHook = (specifier, context, next) =>
  next(specifier, OWN.test(specifier) ? { ...context, parentURL: import.meta.url } : context);

/** The files of the entry points beside the main one, for a loader that resolves imports by itself. */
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
