/** The background work that only one process of a server does. */
import { Dispatcher } from "../features/webhooks/dispatcher.ts";
import type { WebhookSender } from "../features/webhooks/sender.ts";
import { within } from "../net/timeout.ts";
import { logWaitingTasks } from "../scheduler/waiting-log.ts";
import type { Runtime } from "../service/runtime.ts";
import { startFileSweep } from "../store/files/sweep.ts";
import { startRetention } from "../store/retention.ts";
import type { Settings } from "./options-schema.ts";

/** How long a shutdown waits for webhook responses. An unanswered notification is sent again later. */
const DELIVERIES_WAIT_MS = 1000;

/** Starts delivering webhooks and sweeping the store. Returns a function that stops it. */
export function startLeaderWork(
  runtime: Runtime,
  sender: WebhookSender,
  settings: Settings,
  isClosing: () => boolean,
): () => Promise<void> {
  const { store, outbox, log } = runtime.env;
  const dispatcher = new Dispatcher(store, outbox, sender, settings.push, log);
  const stops = [
    startRetention(store, settings.retention),
    startFileSweep(store),
    logWaitingTasks(store, log),
    runtime.flowControl.queue.startSweeping(),
  ];
  dispatcher.start();
  return async () => {
    for (const stop of stops) stop();
    await within(isClosing() ? Math.min(DELIVERIES_WAIT_MS, settings.shutdownGrace) : 0, dispatcher.drain());
    dispatcher.abort();
    await dispatcher.drain();
  };
}
