import { invalidOptions } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";

/** `what` is the flag or the variable that `text` comes from. */
export function parsePort(text: string, what: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw invalidOptions(`${what} is ${quote(text)}, but must be a number from 0 to 65535.`);
}

export function parseGrpcPort(text: string, what: string): number | false {
  return text.toLowerCase() === "off" ? false : parsePort(text, what);
}
