import { z } from "zod";
import { MIN_SECRET_LENGTH } from "../../../client/tap.ts";
import { isWebUrl } from "../../../net/origins.ts";
import type { Duration } from "../../../protocol/duration.ts";
import { invalidOptions } from "../../../protocol/errors.ts";
import { must, strings, text } from "../../../protocol/fields.ts";
import { isObject } from "../../../protocol/json.ts";
import * as option from "../../../protocol/options.ts";

/** `undefined` is allowed so that `process.env.NAME` type-checks. An unset value is an error at run time. */
type Values = Readonly<Record<string, string | undefined>>;

interface CommonOptions {
  /**
   * The server's name in steps and errors. It is recorded, so do not change it while tasks are running.
   * @example "jira"
   */
  name: string;
  /** The process or the connection is closed after this long with no call. Default 30 s. @example "5m" */
  idleTimeout?: Duration;
  /**
   * More values to mask where the server echoes them, each of at least 8 characters. Authorization headers, and
   * variables and headers that end in TOKEN, SECRET, PASSWORD or API_KEY, are masked without this.
   * @example [process.env.JIRA_PAT]
   */
  secrets?: readonly (string | undefined)[];
}

interface StdioOptions extends CommonOptions {
  /** The program to start, which speaks MCP on its stdin and stdout. It is not run through a shell. @example "node" */
  command: string;
  /** The program's arguments. @example ["jira-server.js", "--read-only"] */
  args?: readonly string[];
  /**
   * The program's environment. It inherits only a few variables, such as `PATH` and `HOME`.
   * @example { JIRA_PAT: process.env.JIRA_PAT }
   */
  env?: Values;
  /** The program's working directory. @example "tools/jira" */
  cwd?: string;
}

interface HttpOptions extends CommonOptions {
  /** The server's streamable HTTP endpoint. @example "http://127.0.0.1:8080/mcp" */
  url: string | URL;
  /** Sent with each request. @example { Authorization: `Bearer ${token}` } */
  headers?: Values;
}

export type McpToolsOptions = StdioOptions | HttpOptions;

/** Errors never repeat a value, because it may be a secret. */
const one = z.string({ error: ({ input }) => (input === undefined ? "is not set" : "must be a string") });

function values(name: RegExp, value: RegExp, rule: string): z.ZodType<Record<string, string>> {
  const record = z.record(z.string().regex(name), one.regex(value, rule), {
    error: ({ code }) => (code === "invalid_key" ? "is not a valid name" : "must be an object"),
  });
  // Copy it, because `process.env` is not a plain object.
  return z.preprocess((given = {}) => (isObject(given) ? { ...given } : given), record);
}

const secret = one
  .trim()
  .min(MIN_SECRET_LENGTH, `must have at least ${MIN_SECRET_LENGTH} characters, or it would be found in ordinary text`);

const common = {
  name: option.name,
  idleTimeout: option.duration.default(30_000),
  secrets: z.array(secret, must("an array of the values to mask")).default([]),
};

const stdioSchema = option.object({
  ...common,
  command: option.name,
  args: strings.default([]),
  env: values(/^[^=\0]+$/, /^[^\0]*$/, "must hold no NUL"),
  cwd: option.name.optional(),
});

const httpSchema = option.object({
  ...common,
  url: z.preprocess(
    (given) => (given instanceof URL ? given.href : given),
    text
      .refine(isWebUrl, {
        error: "must be an http or https URL, such as http://127.0.0.1:8080/mcp",
        abort: true,
      })
      .refine((url) => !new URL(url).username && !new URL(url).password, "must hold no user or password: use headers"),
  ),
  headers: values(/^[\w!#$%&'*+.^`|~-]+$/, /^[\t -~]*[\r\n]*$/, "must be one line of ASCII"),
});

export type StdioSettings = z.output<typeof stdioSchema>;
export type HttpSettings = z.output<typeof httpSchema>;
export type Settings = StdioSettings | HttpSettings;

const eitherSchema = z
  .looseObject({}, must("an object"))
  .refine((given) => "command" in given !== "url" in given, "must have either a command to start or a url to call");

export function readOptions(options: McpToolsOptions): Settings {
  const what = "The MCP server's configuration";
  const given = option.parse(eitherSchema, options, what);
  const settings = option.parse<Settings>("url" in given ? httpSchema : stdioSchema, given, what);
  const named = "url" in settings ? settings.headers : settings.env;
  const at = settings.secrets.findIndex((value) => Object.hasOwn(named, value));
  if (at < 0) return settings;
  throw invalidOptions(`${what} is not valid: secrets[${at}] is the name of a variable or a header. Give its value.`);
}
