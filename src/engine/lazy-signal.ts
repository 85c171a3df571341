const SOURCE = Symbol("signal");

const DESCRIPTOR = {
  enumerable: true,
  configurable: true,
  get(this: { [SOURCE]: () => AbortSignal }): AbortSignal {
    return this[SOURCE]();
  },
};

/**
 * Gives `target` a property `signal` that is created on first use, because creating an AbortSignal is expensive. All
 * targets share one getter, because V8 keeps a per-object getter and its closure until a full garbage collection.
 */
export function withLazySignal<Target extends object>(
  target: Target,
  source: () => AbortSignal,
): Target & { readonly signal: AbortSignal } {
  (target as { [SOURCE]?: unknown })[SOURCE] = source;
  return Object.defineProperty(target, "signal", DESCRIPTOR) as Target & { signal: AbortSignal };
}
