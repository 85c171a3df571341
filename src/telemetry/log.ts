import { inspect } from "node:util";
import { isObject } from "../protocol/json.ts";

export type LogMethod = (fields: object, message: string) => void;

/**
 * Where Errand writes its log. A pino logger fits as it is.
 * @example { debug() {}, info() {}, warn: console.warn, error: console.error }
 */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** Whether it is a level or a logger. */
export function isLogOption(value: unknown): boolean {
  if (!isObject(value)) return LOG_LEVELS.some((level) => level === value);
  return ["debug", "info", "warn", "error"].every((level) => typeof value[level] === "function");
}

export interface ErrorDescription {
  name: string;
  message: string;
  stack?: string;
  cause?: ErrorDescription;
}

/** Only an error's name, message, stack and cause. HTTP clients attach whole requests, with credentials, to errors. */
export function describeError(error: unknown, causes = 3): ErrorDescription {
  if (!(error instanceof Error)) {
    const said: unknown = typeof error === "object" && error !== null && "message" in error ? error.message : error;
    return { name: "Error", message: typeof said === "string" ? said : inspect(said, { depth: -1 }) };
  }
  const description: ErrorDescription = {
    name: String(error.name),
    message: String(error.message),
    stack: error.stack,
  };
  if (error.cause !== undefined && causes > 0) description.cause = describeError(error.cause, causes - 1);
  return description;
}
