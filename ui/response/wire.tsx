import type { ReactNode } from "react";
import type { WireEvent } from "../../src/client/wire-event.ts";
import { Editor } from "../components/editor.tsx";
import type { Exchange } from "../state/exchange.ts";

function textOf(event: WireEvent, { isGrpc, sentAt }: Exchange): string {
  if (event.kind === "data") return isGrpc ? `${event.text}\n` : event.text;
  const after = `[${event.at - sentAt} ms]`;
  if (event.kind === "end") return `\n* ${event.error ?? "Closed"} ${after}\n\n`;
  const mark = event.kind === "request" ? ">" : "<";
  const start = event.kind === "request" ? `${event.method} ${event.url}` : `HTTP ${event.status} ${after}`;
  const lines = [start, ...Object.entries(event.headers).map(([name, value]) => `${name}: ${value}`)];
  const body = event.kind === "request" && event.body ? `${event.body}\n\n` : "";
  return `${lines.map((line) => `${mark} ${line}\n`).join("")}\n${body}`;
}

export function wireText(exchange: Exchange): string {
  return exchange.wire.map((event) => textOf(event, exchange)).join("");
}

export function Wire({ exchange }: { exchange: Exchange }): ReactNode {
  return (
    <div className="column">
      <small className="caption">Secrets are masked.{exchange.isGrpc && " Protobuf messages are shown as JSON."}</small>
      <Editor label="Wire traffic" value={wireText(exchange)} plain />
    </div>
  );
}
