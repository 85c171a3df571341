import { connect } from "errand/client";
import { onTestFinished } from "vitest";

/** A client that hardly waits between attempts, and is closed when the test ends. */
export async function connected(agent, options = {}) {
  const client = await connect(agent, { ...options, retry: { backoff: 2, ...options.retry } });
  onTestFinished(() => client.close());
  return client;
}

/** Resolves to the error that a promise is rejected with. */
export function failure(promise) {
  return promise.then(
    (value) => Promise.reject(new Error(`It did not fail, but gave ${JSON.stringify(value)}`)),
    (error) => error,
  );
}

/** An artifact's text as a caller builds it from events, with none of the client's own folding. */
export class Transcript {
  text = "";
  /** How often text that had been shown was taken back. */
  replacements = 0;

  static of(events) {
    const transcript = new Transcript();
    for (const event of events) transcript.add(event);
    return transcript;
  }

  add({ task, artifactUpdate }) {
    const artifact = artifactUpdate?.artifact ?? task?.artifacts?.[0];
    if (!artifact) return;
    if (!artifactUpdate?.append && this.text !== "") {
      this.replacements++;
      this.text = "";
    }
    this.text += artifact.parts.map((part) => part.text).join("");
  }
}

/** Reads up to the event that brings the artifact's first text, and leaves the rest unread. */
export async function untilText(following) {
  const events = following[Symbol.asyncIterator]();
  const transcript = new Transcript();
  while (transcript.text === "") transcript.add((await events.next()).value);
  return transcript;
}

/** The client's card, with only the interface in use, at another address. */
export function cardVia(client, port) {
  const url = client.interface.url.replace(/:\d+/, `:${port}`);
  return { ...client.card, supportedInterfaces: [{ ...client.interface, url }] };
}

export function portOf(client) {
  return Number(/:(\d+)/.exec(client.interface.url)[1]);
}
