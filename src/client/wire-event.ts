/** One event on the wire. The events of one request have the same `exchange` number. */
export type WireEvent = { exchange: number; at: number } & WireDetail;

export type WireDetail =
  /** On gRPC the `body` and each `text` are a message, or the error status, as JSON, and `method` is "gRPC". */
  | { kind: "request"; method: string; url: string; headers: Record<string, string>; body?: string }
  | { kind: "response"; status: number; headers: Record<string, string> }
  /** A whole body, or whole lines of a stream. */
  | { kind: "data"; text: string }
  | { kind: "end"; error?: string };
