/** The workbench's process, driven as its page drives it but with no browser. */
import { EventSourceParserStream } from "eventsource-parser/stream";
import { addressOf } from "../../src/client/discovery/selection.ts";
import { nameIn } from "../../src/protocol/calls/call.ts";
import { templateOf } from "../../src/protocol/calls/templates.ts";
import { gate } from "../support/server.ts";

export const NOBODY = { auth: { kind: "none" }, headers: [], secrets: [] };

export function apiOf({ link }) {
  const { origin, hash } = new URL(link);
  const authorization = `Bearer ${hash.replace("#token=", "")}`;
  const request = (path, body) =>
    fetch(`${origin}/api/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization },
      body: JSON.stringify(body),
    });
  const json = async (path, body) => (await request(path, body)).json();

  /** Sends the method's template, or else `body`. `outcome` resolves to all that happened. */
  async function open(target, operation, { seed, body, caller, raw = false } = {}) {
    const dialect = { version: "1.0", binding: "JSONRPC", ...target };
    const response = await request("send", {
      ...dialect,
      method: nameIn(dialect.version, operation),
      body: typeof body === "string" ? body : JSON.stringify(body ?? templateOf(dialect, operation, seed)),
      raw,
      caller: { ...NOBODY, ...caller },
    });
    const replied = gate();
    const read = async () => {
      const all = [];
      const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { data } of events) {
        all.push(...data.split("\n").map((line) => JSON.parse(line)));
        if (all.some(({ reply }) => reply)) replied.open();
      }
      return outcomeOf(all);
    };
    return { firstReply: replied.opened, outcome: read() };
  }
  return { origin, authorization, json, open, send: async (...given) => (await open(...given)).outcome };
}

function outcomeOf(all) {
  const replies = all.flatMap(({ reply }) => reply ?? []);
  const { end } = all.at(-1);
  return {
    all,
    replies,
    wire: all.flatMap(({ wire }) => wire ?? []),
    value: replies[0]?.value,
    error: replies.at(-1)?.error?.code,
    failure: end.failure,
    breaches: [...replies, end].flatMap(({ breaches }) => breaches),
  };
}

/** The version, the binding and the URL of the card's interface for one of `PEERS`. */
export function targetIn(card, { old, options }) {
  const binding = { rest: "HTTP+JSON", grpc: "GRPC" }[options.transport] ?? "JSONRPC";
  const address = addressOf(
    card.supportedInterfaces.find(({ protocolBinding }) => protocolBinding === binding),
    false,
  );
  return { version: old ? "0.3" : "1.0", binding, endpoint: binding === "GRPC" ? address.origin : address.href };
}
