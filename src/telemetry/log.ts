import { createRequire } from "node:module";
import { inspect } from "node:util";
import { type DestinationStream, pino } from "pino";
import type prettyStream from "pino-pretty";
import { printable, printableJson } from "../protocol/printable.ts";

type LogMethod = (fields: object, message: string) => void;

/** Where Errand writes its log. A pino logger fits as it is. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
}

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const ignore = (): void => {};

/** JSON lines on stderr, or lines for a person where that is a terminal. */
export function createLogger(level: LogLevel): Logger {
  // A log that cannot be written, on a full disk or a closed pipe, must not end the process.
  process.stderr.off("error", ignore).on("error", ignore);
  return pino(
    {
      level,
      base: null,
      timestamp: timeField,
      formatters: { level: (label) => ({ level: label }) },
    },
    process.stderr.isTTY ? readable() : gathering(),
  );
}

let lastTime = { at: 0, field: "" };

/** Many lines fall in one millisecond. */
function timeField(): string {
  const at = Date.now();
  if (at !== lastTime.at) lastTime = { at, field: pino.stdTimeFunctions.isoTime() };
  return lastTime.field;
}

let gathered = "";

function flush(): void {
  if (gathered) process.stderr.write(gathered);
  gathered = "";
}

/** The lines of the tasks that shared a commit share a write, which is made before the event loop goes on. */
function gathering(): DestinationStream {
  process.off("exit", flush).on("exit", flush);
  return {
    write(line) {
      if (!gathered) process.nextTick(flush);
      gathered += line;
    },
  };
}

function readable(): NodeJS.WritableStream {
  const pretty: typeof prettyStream = createRequire(import.meta.url)("pino-pretty");
  // Left to itself it prints some fields, such as `name` and `caller`, with their control characters.
  return pretty({
    destination: process.stderr,
    include: "time,level",
    hideObject: true,
    messageFormat: forPerson,
    translateTime: "SYS:HH:MM:ss.l",
  });
}

/** The message and its fields on one line, and an error's stack indented below it. */
function forPerson({ level: _level, time: _time, msg, ...fields }: Record<string, unknown>): string {
  const { stack, ...error } = (fields.error ?? {}) as Partial<ErrorDescription>;
  const json = printableJson(stack ? { ...fields, error } : fields);
  const line = json === "{}" ? String(msg) : `${msg} ${json}`;
  return stack ? `${line}\n${printable(String(stack)).replace(/^/gm, "    ")}` : line;
}

export interface ErrorDescription {
  name: string;
  message: string;
  stack?: string;
  cause?: ErrorDescription;
}

/** An error's text and nothing else of it: HTTP clients hang whole requests, with their credentials, on theirs. */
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
