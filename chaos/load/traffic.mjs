/** The soak's callers. Each function is one of them, from its first request to its last. */
import { randomUUID } from "node:crypto";
import { Caller } from "../caller.mjs";

const WORK = [
  { kind: "step", name: "look", ms: 50 },
  { kind: "artifact", name: "report", chunks: 20, ms: 400 },
];
const QUESTION = [{ kind: "ask", name: "go" }];
const NAP = [{ kind: "sleep", name: "nap", ms: 1500 }];

const messageOf = (stages) => ({ messageId: randomUUID(), role: "ROLE_USER", parts: [{ data: { stages } }] });

/** `options` are a `Caller`'s, and the `headers` of a request. */
export async function openTraffic(options) {
  const { url, headers, webhookUrl } = options;
  const post = async (path, body, signal) => {
    const response = await fetch(`${url}/rest/${path}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
      signal,
    });
    if (!response.ok) throw new Error(`${path} got ${response.status}: ${await response.text()}`);
    return response;
  };
  const leaveStream = async (path, body) => {
    const reader = (await post(path, body)).body.getReader();
    await reader.read();
    await reader.cancel();
  };
  const { task: paused } = await (await post("message:send", { message: messageOf([QUESTION]) })).json();

  return {
    /** Streams a task to its end and answers its question. Some cancel it, and some send it twice. */
    follow: (number) =>
      new Caller(
        {
          message: randomUUID(),
          stages: number % 3 === 0 ? [WORK, QUESTION, NAP] : [WORK, QUESTION],
          streaming: number % 2 === 0,
          sentTwice: number % 5 === 0,
          cancelAtEvent: number % 7 === 0 ? 10 : undefined,
        },
        options,
      ).run(),
    leaveSend: () =>
      leaveStream("message:stream", {
        message: messageOf([WORK]),
        configuration: { taskPushNotificationConfig: { url: webhookUrl } },
      }),
    /** Its task never changes, so nothing but the disconnect can free what the subscription held. */
    leaveSubscription: () => leaveStream(`tasks/${paused.id}:subscribe`, {}),
    leaveBlockingCall: () =>
      post("message:send", { message: messageOf([NAP]) }, AbortSignal.timeout(500)).then(
        (response) => response.arrayBuffer(),
        (error) => error.name === "TimeoutError" || Promise.reject(error),
      ),
  };
}
