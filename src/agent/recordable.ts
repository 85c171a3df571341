/** Makes it a type error to record a function, a symbol or a promise. */
import type { Json } from "../protocol/json.ts";

type Kept = Json | undefined | bigint | Date | RegExp | URL | URLSearchParams | Headers | ArrayBuffer | ArrayBufferView;

/** Includes `true` if there is one, down to five levels. */
type HasUnrecordable<Value, Levels extends 0[] = []> = unknown extends Value
  ? false
  : Levels["length"] extends 5
    ? false
    : Value extends Kept
      ? false
      : Value extends ((...args: never) => unknown) | symbol | PromiseLike<unknown>
        ? true
        : Value extends ReadonlyMap<unknown, infer Item> | ReadonlySet<infer Item> | readonly (infer Item)[]
          ? HasUnrecordable<Item, [...Levels, 0]>
          : Value extends object
            ? { [Key in keyof Value]-?: HasUnrecordable<Value[Key], [...Levels, 0]> }[keyof Value]
            : false;

/** Selects an overload. A check of the argument would also refuse a generic function, whose type is not known yet. */
export type IfUnrecordable<Value> = unknown extends Value
  ? unknown
  : true extends HasUnrecordable<Value>
    ? unknown
    : never;

/** That overload must also take `unknown`, which is what a callback's result is until its parameters are typed. */
export type OrUnrecordable<Value, Otherwise> = true extends HasUnrecordable<Value> ? Unrecordable : Otherwise;

/** The value holds a function, a symbol or a promise, so it cannot be recorded. To await this is a type error. */
interface Unrecordable {
  then(cannotBeRecorded: "Use plain data, which may hold a Date, Map, Set, BigInt, URL or bytes"): never;
}
