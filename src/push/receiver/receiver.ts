import { hash } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { type PushSource, type PushWatch, WATCH } from "../../client/following/push-source.ts";
import { compact } from "../../protocol/json.ts";
import * as option from "../../protocol/options.ts";
import type { SendMessageResponse, StreamResponse, TaskPushNotificationConfig } from "../../protocol/types.ts";
import { fetchHandler, nodeHandler, type Respond } from "./http.ts";
import type { PushReceiverOptions } from "./options.ts";
import { Reception } from "./reception.ts";
import { checkSender, parseReceiverSettings } from "./settings.ts";
import { type ExpectedTask, ExpectedTasks } from "./tasks.ts";

/** Takes one agent's push notifications, at whatever path it is mounted. */
export interface PushReceiver extends PushSource {
  /** For Hono and anything else that speaks Request and Response: `app.mount("/hook", receiver.fetch)`. */
  readonly fetch: (request: Request) => Promise<Response>;
  /** For `node:http` and Express: `app.all("/hook", receiver.handler)`. */
  readonly handler: (request: IncomingMessage, response: ServerResponse) => void;
  /** What to register with the agent. It holds the token. */
  config(): TaskPushNotificationConfig;
  /** Takes this task's notifications from now on. */
  expect(taskId: string): void;
  /** The same for the task that a send will name. A notification that is quicker than the response waits for it. */
  expect(sending: Promise<SendMessageResponse>): Promise<SendMessageResponse>;
}

export function createPushReceiver(options: PushReceiverOptions): PushReceiver {
  const settings = parseReceiverSettings(options);
  const { url, token, pollInterval } = settings;
  const tasks = new ExpectedTasks(settings.maxTasks);
  const reception = new Reception(settings, tasks);
  const respond: Respond = (request) => reception.respond(request);

  /** With the same id each time, so that registering again replaces the config and doubles no notification. */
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
