// The frameworks, with what each needs installed. `limits` are the cases that the framework itself cannot do.
const EXPRESS = "express@5";

const LOST_FAILURE = {
  seen: /^by polling, .*no result within/,
  why: "Only by stream. The SDK of 0.3 stores an exception under another task's id, so a polled task stays `working`.",
};

export const PEERS = [
  {
    id: "adk",
    packages: ["@google/adk@2.0.0", EXPRESS, "zod@4"],
    limits: {
      "it question": {
        seen: /^the text is "High tide at noon"/,
        why: "It shows the question, but sends the answer with no task id, which starts a new task.",
      },
    },
  },
  { id: "mastra", packages: ["@mastra/core@1.85.0", "@mastra/express@1.5.12", EXPRESS, "zod@4"], node: 22 },
  {
    id: "strands",
    packages: ["@strands-agents/sdk@1.19.0", "@a2a-js/sdk@0.3.14", EXPRESS, "openai@6", "zod@4"],
    node: 22,
    limits: {
      "Errand question": {
        seen: /the question is ""/,
        why: "Its server completes a task that is interrupted, and never pauses.",
      },
      "Errand failure": LOST_FAILURE,
      "it question": {
        seen: /^the question is ""/,
        why: "Its client ignores a status that pauses, and returns no text.",
      },
      "it failure": { seen: /^the reason is ""/, why: "Its client ignores a status that fails, and returns no text." },
    },
  },
  { id: "js-sdk", packages: ["@a2a-js/sdk@1.3.0", EXPRESS] },
  { id: "js-sdk-03", packages: ["@a2a-js/sdk@0.3.14", EXPRESS], limits: { "Errand failure": LOST_FAILURE } },
  {
    id: "python-sdk",
    packages: ["a2a-sdk[http-server]==1.1.0", "uvicorn"],
    python: true,
    limits: {
      "Errand failure": {
        seen: /^by polling, the reason is "failed: "/,
        why: "The reason comes only by stream. A polled task fails with none, as the SDK does not store it.",
      },
    },
  },
];

/** Such as "@google/adk 2.0.0". */
export function titleOf({ packages: [main] }) {
  return main.replace(/(\[.*\])?(==|(?<=.)@)/, " ");
}
