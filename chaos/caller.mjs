/** A caller on plain JSON-RPC. Errand's own client would hide a gap or a repeat, which is what the run looks for. */
import { setTimeout as delay } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";

/** Shorter than a freeze, so that a frozen replica wakes to requests which have since been repeated elsewhere. */
const ANSWER_WITHIN = 3000;
const RETRY_AFTER = 250;
const NOT_CANCELABLE = -32002;
const UNSUPPORTED = -32004;
const TERMINAL = /COMPLETED|FAILED|CANCELED|REJECTED/;

/** An error that no fault excuses. */
class Refusal extends Error {
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** Sends one task, follows it to its end, and writes into `history` all that it is told. */
export class Caller {
  #script;
  #options;
  #task;
  #lastEventId;
  #answered = new Set();
  #corrections = 0;
  #canceled = false;
  #ended = false;

  constructor(script, options) {
    this.#script = script;
    this.#options = options;
  }

  async run() {
    const { message: messageId, stages, streaming, sentTwice } = this.#script;
    const request = {
      message: { messageId, role: "ROLE_USER", parts: [{ data: { stages } }] },
      configuration: { returnImmediately: true, taskPushNotificationConfig: { url: this.#options.webhookUrl } },
    };
    const follow = async () => {
      if (streaming) while (!this.#task) await this.#attempt(() => this.#stream("SendStreamingMessage", request));
      else [this.#task, this.#lastEventId] = [await this.#send("task", request), 1];
      await this.#followToEnd();
    };
    try {
      await Promise.all([follow(), sentTwice && this.#send("task", request)]);
      if (this.#script.fails) await this.#resume();
    } catch (error) {
      if (!this.#options.signal.aborted)
        this.#options.history.refusals.push({ message: messageId, why: error.message });
    }
  }

  async #followToEnd() {
    while (!this.#ended) await this.#attempt(() => this.#stream("SubscribeToTask", { id: this.#task }));
  }

  /** With two messages at once, which may reach different replicas, and with no webhook. */
  async #resume() {
    const again = (which) => {
      const messageId = `${this.#script.message} resume ${which}`;
      const message = { messageId, role: "ROLE_USER", parts: [{ text: "again" }], referenceTaskIds: [this.#task] };
      return this.#send("resume", { message, configuration: { returnImmediately: true } });
    };
    const [successor] = await Promise.all([1, 2].map(again));
    [this.#task, this.#lastEventId, this.#ended] = [successor, 1, false];
    await this.#followToEnd();
  }

  async #send(kind, request) {
    const { task } = await this.#call("SendMessage", request);
    this.#options.history.acks.push({ kind, message: request.message.messageId, task: task.id });
    return task.id;
  }

  async #stream(method, params) {
    const { history } = this.#options;
    const after = this.#lastEventId;
    const response = await this.#post(method, params, after && { "last-event-id": after });
    if (!response.headers.get("content-type")?.startsWith("text/event-stream")) resultOf(method, await response.json());
    const events = [];
    const frames = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
    for await (const { id, data } of frames) {
      const update = resultOf(method, JSON.parse(data));
      if (!this.#task) {
        this.#task = update.task.id;
        history.acks.push({ kind: "task", message: this.#script.message, task: this.#task });
      }
      if (events.length === 0) history.streams.push({ task: this.#task, after, events });
      this.#lastEventId = Number(id);
      events.push({ seq: this.#lastEventId, update });
      await this.#react((update.task ?? update.statusUpdate)?.status);
    }
  }

  async #react(status) {
    const { message, cancelAtEvent } = this.#script;
    if (status?.message?.metadata?.held) throw new Refusal(status.message.parts[0].text);
    this.#ended ||= TERMINAL.test(status?.state);
    if (this.#ended || this.#canceled) return;
    if (this.#lastEventId >= cancelAtEvent) return this.#cancel();
    while (this.#lastEventId >= this.#script.correctAtEvents?.[this.#corrections]) await this.#correct();
    const { questionId, question } = status?.message?.metadata ?? {};
    if (status?.state !== "TASK_STATE_INPUT_REQUIRED" || this.#answered.has(questionId)) return;
    // An approval is answered on its link.
    if (this.#script.stages.flat().some(({ kind, name }) => kind === "approve" && name === question.name)) return;
    this.#answered.add(questionId);
    const messageId = `${message} ${question.name}`;
    await this.#send("answer", {
      message: {
        messageId,
        taskId: this.#task,
        role: "ROLE_USER",
        parts: [{ text: messageId }],
        metadata: { questionId },
      },
      configuration: { returnImmediately: true },
    });
  }

  async #correct() {
    const messageId = `${this.#script.message} correction ${++this.#corrections}`;
    const message = {
      messageId,
      taskId: this.#task,
      role: "ROLE_USER",
      parts: [{ text: "No, Rome" }],
      metadata: { correction: true },
    };
    try {
      await this.#send("correction", { message, configuration: { returnImmediately: true } });
    } catch (error) {
      if (error.code !== UNSUPPORTED || !error.message.includes("has ended")) throw error;
    }
  }

  async #cancel() {
    this.#canceled = true;
    try {
      await this.#call("CancelTask", { id: this.#task });
      this.#options.history.acks.push({ kind: "cancel", task: this.#task });
    } catch (error) {
      // The task ended first, perhaps by a try whose answer was lost.
      if (error.code !== NOT_CANCELABLE) throw error;
    }
  }

  async #call(method, params) {
    for (;;) {
      const result = await this.#attempt(async () => resultOf(method, await (await this.#post(method, params)).json()));
      if (result) return result;
    }
  }

  /** Resolves to `undefined` when it is time to try again. */
  async #attempt(work) {
    const { history, signal } = this.#options;
    try {
      return await work();
    } catch (error) {
      if (error instanceof Refusal) throw error;
      await delay(RETRY_AFTER, undefined, { signal });
      history.retries++;
    }
  }

  async #post(method, params, headers) {
    const { url, token, signal } = this.#options;
    signal.throwIfAborted();
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), ANSWER_WITHIN);
    return fetch(`${url}/rpc`, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        "a2a-version": "1.0",
        authorization: `Bearer ${token}`,
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal: late.signal,
    }).finally(() => clearTimeout(timer));
  }
}

function resultOf(method, { result, error }) {
  if (!error) return result;
  const isPassing = error.data?.some(({ reason }) => reason === "UNAVAILABLE");
  throw isPassing ? new Error(error.message) : new Refusal(`${method} was refused: ${error.message}`, error.code);
}
