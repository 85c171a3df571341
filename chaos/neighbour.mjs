/** A caller of the second agent. It repeats a request until it has an answer. */
import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";

const RETRY_AFTER = 100;

export function neighbour({ url, token, signal }, answerWithin = 10_000) {
  const call = async (method, params) => {
    for (; ; await delay(RETRY_AFTER, undefined, { signal })) {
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
    }
  };
  const send = async (data, configuration) => {
    const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ data }] };
    return (await call("SendMessage", { message, configuration })).task;
  };
  return { call, send, start: (data, more) => send(data, { returnImmediately: true, ...more }) };
}
