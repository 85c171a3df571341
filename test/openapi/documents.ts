import { diffLines } from "diff";

export const message = (text) => ({ message: { messageId: "m-1", role: "ROLE_USER", parts: [{ text }] } });

export const rpcCall = (text = "Hello", method = "SendMessage") => ({
  version: "1.0",
  binding: "JSONRPC",
  endpoint: "https://agent.example.com/rpc",
  method,
  body: { jsonrpc: "2.0", id: "r-1", method, params: message(text) },
});

export const restCall = (text = "Hello", method = "SendMessage") => ({
  ...rpcCall(text, method),
  binding: "HTTP+JSON",
  endpoint: "https://agent.example.com/rest",
  body: message(text),
});

/** A team's document, as they might keep it. */
export const SHOP = `# The shop's API
openapi: 3.2.0
info: {title: Shop, version: '2.1'}
servers:
  - url: https://shop.example.com

paths:
  /orders:
    get:
      summary:   List orders   # aligned by hand
      responses:
        200:
          $ref: '#/components/responses/Orders'

  /ask:
    post:
      summary: Ask the shop   # shown in the portal
      x-protocol: a2a
      x-a2a:
        version: '1.0'
        binding: JSONRPC
        endpoint: https://agent.example.com/rpc
        method: SendMessage
        responseSchema:
          $ref: '#/components/schemas/Answer'
        example:
          jsonrpc: '2.0'
          id: r-1
          method: SendMessage
          params:
            message:
              messageId: m-1
              role: ROLE_USER
              # what customers ask most
              parts:
                - text: Hello
      responses:
        '200':
          description: The answer

  /tools:
    post:
      x-protocol: mcp
      x-mcp: {method: tools/list}
  /live:
    get:
      x-protocol: websocket

components:
  responses:
    Orders: {description: The orders}
  schemas:
    Answer:
      type: object
      required: [result]
`;

/** A document with one operation for each set of `x-a2a` fields, at /0, /1 and so on. */
export function documentOf(operations, rest = {}) {
  const paths = operations.map(({ body, head, ...fields }, at) => [
    `/${at}`,
    { post: { ...head, "x-protocol": "a2a", "x-a2a": { ...fields, example: body } } },
  ]);
  const info = { title: "Test", version: "1" };
  return JSON.stringify({ openapi: "3.2.0", info, paths: Object.fromEntries(paths), ...rest }, undefined, 2);
}

/** The lines that went and came, as in a diff, without their indentation. */
export function changedLines(before, after) {
  return diffLines(before, after).flatMap(({ added, removed, value }) =>
    added || removed ? (value.match(/.+/g) ?? []).map((line) => `${added ? "+" : "-"} ${line.trim()}`) : [],
  );
}

export const lineWith = (text, words) => text.split("\n").findIndex((line) => line.includes(words)) + 1;
