/** For `node --import`. Keeps the process's clock ahead, or behind, by the milliseconds in the file `CLOCK_SKEW_FILE`. */
import { readFileSync } from "node:fs";
import { trueNow } from "./true-clock.mjs";

const read = () => Number(readFileSync(process.env.CLOCK_SKEW_FILE, "utf8"));
let skew = read();
setInterval(() => {
  skew = read();
}, 200).unref();

globalThis.Date = new Proxy(Date, {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [Date.now()], newTarget),
});
Date.now = () => trueNow() + skew;
