/** Those whom the agent gives a URL: a provider that posts events, and two people who get the same approval link. */
import { setTimeout as delay } from "node:timers/promises";

const LOOK_EVERY = 50;
/** Shorter than a freeze, so that a frozen replica wakes to posts which have since been repeated elsewhere. */
const ANSWER_WITHIN = 3000;
const RETRY_AFTER = 250;

/** Writes the answer to each POST into `history.posts` or `history.decisions`. Returns a test of whether all are done. */
export function startOutsiders({ effects, history, signal, defer }) {
  const statusOf = async (url, request) => {
    for (; ; await delay(RETRY_AFTER, undefined, { signal })) {
      const status = await fetch(url, { ...request, signal: AbortSignal.timeout(ANSWER_WITHIN) })
        .then((response) => response.text().then(() => response.status))
        .catch(() => 503);
      if (status < 500) return status;
      history.retries++;
    }
  };

  const reactions = {
    /** One event after the other. Some are posted twice at once. */
    async subscribed({ message, url }) {
      for (const [number, { after, twice }] of history.scripts
        .find((one) => one.message === message)
        .events.entries()) {
        await delay(after, undefined, { signal });
        const headers = { "content-type": "application/json", "idempotency-key": `event ${number}` };
        const post = async () => {
          const status = await statusOf(url, { method: "POST", headers, body: JSON.stringify({ message, number }) });
          history.posts.push({ message, number, status });
        };
        await Promise.all([post(), twice && post()]);
      }
    },

    /** A mail scanner opens the link. Then one person approves while the other rejects. */
    async notified({ message, url }) {
      await statusOf(url);
      const decide = async (approved) => {
        const status = await statusOf(url, { method: "POST", body: new URLSearchParams({ approved }) });
        history.decisions.push({ message, approved, status });
      };
      await Promise.all([true, false].map(decide));
    },
  };

  const known = new Set();
  let [read, busy] = [0, 0];
  const timer = setInterval(() => {
    for (const note of effects.all.slice(read)) {
      read++;
      if (!note.url || known.has(note.url)) continue;
      known.add(note.url);
      busy++;
      reactions[note.what](note)
        .catch((error) => signal.aborted || history.refusals.push({ message: note.message, why: error.message }))
        .finally(() => busy--);
    }
  }, LOOK_EVERY);
  defer(() => clearInterval(timer));
  return () => busy === 0;
}
