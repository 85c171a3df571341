/** The timers, sockets and file requests that replaying code has started outside its steps. */
import { createHook } from "node:async_hooks";
import { currentScope } from "../error-scope.ts";

/** A timer or a handle is pending while `hasRef()` is true. A request is pending until it is destroyed. */
interface Resource {
  hasRef?(): boolean | undefined;
}

const REQUEST = /^(FSREQ\w+|FILEHANDLECLOSEREQ|GET\w+REQWRAP|QUERYWRAP|\w+CONNECTWRAP)$/;

/** By their async ids. */
const owners = new Map<number, OutsideWork>();
let watchers = 0;

const creations = createHook({
  init(id: number, type: string, _trigger: number, resource: Resource): void {
    if (type !== "PROMISE") currentScope()?.outsideWork?.add(id, type, resource);
  },
});

/** This hook makes every promise slower, so it is on only while there is a resource to wait for. */
const destructions = createHook({ destroy: (id) => owners.get(id)?.forget(id) });

export class OutsideWork {
  /** The code has started some resource, perhaps one whose end cannot be observed. */
  started = false;
  watching = true;
  readonly #resources = new Map<number, Resource>();

  constructor() {
    if (watchers++ === 0) creations.enable();
  }

  get pending(): boolean {
    return [...this.#resources.values()].some((resource) => !resource.hasRef || resource.hasRef() === true);
  }

  add(id: number, type: string, resource: Resource): void {
    if (!this.watching) return;
    this.started = true;
    if (!resource.hasRef && !REQUEST.test(type)) return;
    if (owners.size === 0) destructions.enable();
    owners.set(id, this);
    this.#resources.set(id, resource);
  }

  forget(id: number): void {
    this.#resources.delete(id);
    if (owners.delete(id) && owners.size === 0) destructions.disable();
  }

  close(): void {
    if (!this.watching) return;
    this.watching = false;
    for (const id of this.#resources.keys()) this.forget(id);
    if (--watchers === 0) creations.disable();
  }
}
