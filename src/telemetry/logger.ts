import { styleText } from "node:util";
import { printable, printableJson } from "../protocol/printable.ts";
import { type ErrorDescription, LOG_LEVELS, type Logger, type LogLevel, type LogMethod } from "./log.ts";

const ignore = (): void => {};

/** JSON lines on stderr, or lines for a person where that is a terminal. */
export function createLogger(level: LogLevel): Logger {
  // A log that cannot be written, on a full disk or a closed pipe, must not end the process.
  process.stderr.off("error", ignore).on("error", ignore);
  const output = process.stderr.isTTY ? prettyOutput() : bufferedOutput();
  const method = (own: LogLevel): LogMethod => {
    if (LOG_LEVELS.indexOf(own) < LOG_LEVELS.indexOf(level)) return ignore;
    return (fields, message) => {
      const json = JSON.stringify(fields);
      const rest = json === "{}" ? "" : `${json.slice(1, -1)},`;
      output.write(`{"level":"${own}","time":"${timestamp()}",${rest}"msg":${JSON.stringify(message)}}\n`);
    };
  };
  return { debug: method("debug"), info: method("info"), warn: method("warn"), error: method("error") };
}

let lastTime = { at: 0, text: "" };

/** Many lines fall in one millisecond. */
function timestamp(): string {
  const at = Date.now();
  if (at !== lastTime.at) lastTime = { at, text: new Date(at).toISOString() };
  return lastTime.text;
}

let buffered = "";

function flush(): void {
  if (buffered) process.stderr.write(buffered);
  buffered = "";
}

/** Buffers lines until the next tick, so that the tasks of one commit share one write. */
function bufferedOutput(): { write(line: string): void } {
  process.off("exit", flush).on("exit", flush);
  return {
    write(line) {
      if (!buffered) process.nextTick(flush);
      buffered += line;
    },
  };
}

const COLORS = { debug: "blue", info: "green", warn: "yellow", error: "red" } as const;

/** Writes each JSON line as `[14:03:07.120] INFO: message {"field":1}`, in local time. */
function prettyOutput(): { write(line: string): void } {
  return {
    write(line) {
      const { level, time, ...entry }: { level: keyof typeof COLORS; time: string } = JSON.parse(line);
      const at = new Date(time);
      const clock = `${at.toTimeString().slice(0, 8)}.${String(at.getMilliseconds()).padStart(3, "0")}`;
      const label = styleText(COLORS[level], level.toUpperCase(), { stream: process.stderr });
      process.stderr.write(`[${clock}] ${label}: ${formatForTerminal(entry)}\n`);
    },
  };
}

/** The message and its fields on one line, and an error's stack indented below it. */
function formatForTerminal({ msg, ...fields }: Record<string, unknown>): string {
  const { stack, ...error } = (fields.error ?? {}) as Partial<ErrorDescription>;
  const json = printableJson(stack ? { ...fields, error } : fields);
  const line = json === "{}" ? String(msg) : `${msg} ${json}`;
  return stack ? `${line}\n${printable(String(stack)).replace(/^/gm, "    ")}` : line;
}
