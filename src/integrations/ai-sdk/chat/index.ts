/** `errand/ai-sdk/chat`: the AI SDK's `useChat` on any A2A agent. It runs in a browser, and needs `ai` only for types. */
export type { A2AChatMessage, A2AChatMetadata } from "./metadata.ts";
export { type A2AChatOptions, type A2AChatTransport, a2aChatTransport } from "./transport.ts";
