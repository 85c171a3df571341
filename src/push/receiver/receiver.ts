import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { type PushSource, type PushWatch, WATCH } from "../../client/following/push-source.ts";
import { compact } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { SendMessageResponse, StreamResponse, TaskPushNotificationConfig } from "../../protocol/types.ts";
import { fetchHandler, nodeHandler, type Respond } from "./http.ts";
import type { PushReceiverOptions } from "./options.ts";
import { RequestHandler } from "./request-handler.ts";
import { checkSender, parseReceiverSettings } from "./settings.ts";
import { type ExpectedTask, ExpectedTasks } from "./tasks.ts";

/** Receives one agent's push notifications. It can be mounted at any path. */
export interface PushReceiver extends PushSource {
  /**
   * The handler for Hono, and for any other framework that uses Request and Response.
   *
   * @example
   * ```ts
   * hono.mount("/hook", receiver.fetch);
   * ```
   */
  readonly fetch: (request: Request) => Promise<Response>;
  /**
   * The handler for `node:http` and Express.
   *
   * @example
   * ```ts
   * app.all("/hook", receiver.handler);
   * ```
   */
  readonly handler: (request: IncomingMessage, response: ServerResponse) => void;
  /**
   * The push config to register with the agent. It holds the token.
   *
   * @example
   * ```ts
   * await client.createTaskPushNotificationConfig({ ...receiver.config(), taskId });
   * ```
   */
  config(): TaskPushNotificationConfig;
  /**
   * Accepts this task's notifications from now on.
   *
   * @example
   * ```ts
   * receiver.expect(taskId);
   * ```
   */
  expect(taskId: string): void;
  /**
   * Accepts the notifications of the task that a send creates. One that arrives before the response waits for it.
   *
   * @example
   * ```ts
   * const configuration = { taskPushNotificationConfig: receiver.config(), returnImmediately: true };
   * const { task } = await receiver.expect(client.sendMessage({ message, configuration }));
   * ```
   */
  expect(sending: Promise<SendMessageResponse>): Promise<SendMessageResponse>;
}

/**
 * Creates a webhook handler that verifies an agent's push notifications, and drops duplicates.
 *
 * @example
 * ```ts
 * const receiver = createPushReceiver({
 *   url: "https://example.com/hook",
 *   agent: await connect("https://agent.example.com"),
 *   onNotification: ({ taskId, event }) => console.log(taskId, event),
 * });
 * ```
 */
export function createPushReceiver(options: PushReceiverOptions): PushReceiver {
  const settings = parseReceiverSettings(options);
  const { url, token, pollInterval } = settings;
  const tasks = new ExpectedTasks(settings.maxTasks);
  const requestHandler = new RequestHandler(settings, tasks);
  const respond: Respond = (request) => requestHandler.respond(request);

  /** The id is always the same, so registering again replaces the config instead of duplicating notifications. */
  function config(): TaskPushNotificationConfig {
    return compact({ id: hash("sha256", url).slice(0, 32), url, token: token || undefined });
  }

  async function expectSend(sending: Promise<SendMessageResponse>): Promise<SendMessageResponse> {
    const sent = tasks.sending();
    try {
      const response = await sending;
      if (response.task) tasks.add(response.task.id);
      return response;
    } finally {
      sent();
    }
  }

  function expect(taskId: string): void;
  function expect(sending: Promise<SendMessageResponse>): Promise<SendMessageResponse>;
  function expect(given: string | Promise<SendMessageResponse>): Promise<SendMessageResponse> | undefined {
    if (given instanceof Promise) return expectSend(given);
    tasks.add(option.parse(option.name, given, "The task's id"));
  }

  function watch(listener: (event: StreamResponse) => void): PushWatch {
    const sent = tasks.sending();
    let task: ExpectedTask | undefined;
    return {
      config: config(),
      pollInterval,
      expect(taskId) {
        task = tasks.add(taskId);
        task.listeners.add(listener);
        sent();
      },
      close() {
        task?.listeners.delete(listener);
        sent();
      },
    };
  }

  return {
    url,
    fetch: fetchHandler(respond),
    handler: nodeHandler(respond),
    config,
    expect,
    [WATCH](card, listener) {
      checkSender(settings, card);
      return watch(listener);
    },
  };
}
