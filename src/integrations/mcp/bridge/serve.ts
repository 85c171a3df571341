import { z } from "zod";
import type { Client, Duration } from "../../../index.ts";
import { flag, must, strings } from "../../../protocol/fields.ts";
import { isObject } from "../../../protocol/json.ts";
import * as option from "../../../protocol/options.ts";

export interface ServeMcpOptions {
  /**
   * How long a tool call waits before it returns the task's id. Default 45 s, as many hosts time out after a minute.
   * @example "20s"
   */
  wait?: Duration;
  /** Polls, even if the agent can stream. @example true */
  poll?: boolean;
  /**
   * Lets the model approve, and answer a question that has a scope, if the host cannot show the person a form for it.
   * Default false: the model can only refuse an approval.
   * @example true
   */
  allowModelApprovals?: boolean;
  /**
   * Lines that tell the user what to change when the agent refuses the client's credentials.
   * @example ["Set AGENT_TOKEN in the host's configuration."]
   */
  authAdvice?: readonly string[];
}

const callSchema = z.object({
  client: z.custom((client) => isObject(client) && isObject(client.card), must("what connect resolves to")),
  options: option.object({
    wait: option.duration.default(45_000),
    poll: flag.optional(),
    allowModelApprovals: flag.optional(),
    authAdvice: strings.default([]),
  }),
});

/**
 * Offers the agent's skills as tools to the MCP host on stdin and stdout. Resolves when the host disconnects.
 *
 * @example
 * ```ts
 * await serveMcp(await connect("https://agent.example.com"));
 * ```
 */
export async function serveMcp(client: Client, options: ServeMcpOptions = {}): Promise<void> {
  const { options: settings } = option.parse(callSchema, { client, options }, "The call of serveMcp");
  await (await import("./stdio.ts")).offerOnStdio(client, settings);
}
