/** A caller of the second agent. It repeats a request until it has an answer. */
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";

/** The wait doubles, or a long outage would swamp this process, which also relays the database's traffic. */
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 3200;

export function neighbour({ url, token, signal }, answerWithin = 10_000) {
  const call = async (method, params) => {
    for (let wait = FIRST_RETRY_MS; ; wait = Math.min(2 * wait, MAX_RETRY_MS)) {
      const { result, error } = await fetch(`${url}/agents/neighbour/rpc`, {
        method: "POST",
        headers: { "content-type": "application/json", "a2a-version": "1.0", authorization: `Bearer ${token}` },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
        signal: AbortSignal.timeout(answerWithin),
      })
        .then((response) => response.json())
        .catch(() => ({}));
      if (result) return result;
      if (error && !error.data?.some(({ reason }) => reason === "UNAVAILABLE"))
        throw new Error(`${method} was refused: ${error.message}`);
      await delay(wait, undefined, { signal });
    }
  };
  const send = async (data, configuration) => {
    const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ data }] };
    return (await call("SendMessage", { message, configuration })).task;
  };
  return { call, send, start: (data, more) => send(data, { returnImmediately: true, ...more }) };
}
