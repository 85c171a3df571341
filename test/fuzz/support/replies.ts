/** What an agent may answer a message with. */
import fc from "fast-check";
import { DELEGATION_EXTENSION } from "../../../src/protocol/delegation.ts";
import { encodeEvent } from "../../../src/protocol/v03/encode.ts";
import { mutatedText } from "./mutations.ts";
import { PARTS } from "./samples.ts";

const ids = { taskId: "t", contextId: "c" };
const about = { code: "FAILED", questionId: "q", question: { kind: "ask", schema: { type: "object" }, from: ["A"] } };
const said = { messageId: "m", role: "ROLE_AGENT", parts: PARTS.slice(0, 2), metadata: about };
const status = (state) => ({ state: `TASK_STATE_${state}`, message: said, timestamp: "2030-01-01T00:00:00Z" });
const artifact = { artifactId: "a", name: "plan", parts: PARTS, metadata: { incomplete: true } };
const metadata = { discardedArtifacts: ["b"], [DELEGATION_EXTENSION]: { cost: { USD: 1 } } };
const task = (state) => ({ id: "t", contextId: "c", status: status(state), artifacts: [artifact], history: [said] });
const STREAMS = [
  [{ message: said }],
  [{ task: task("INPUT_REQUIRED") }],
  [{ task: task("WORKING") }, { task: { ...task("COMPLETED"), metadata } }],
  [
    {
      artifactUpdate: { ...ids, artifact: { artifactId: "a", parts: [{ text: "a" }] }, append: true, lastChunk: true },
    },
    { statusUpdate: { ...ids, status: { state: "TASK_STATE_FAILED" }, metadata } },
  ],
];
const details = [
  { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "TASK_NOT_FOUND", metadata: { taskId: "t" } },
  { "@type": "type.googleapis.com/google.rpc.BadRequest", fieldViolations: [{ field: "id", description: "is odd" }] },
];

/** Each is a list of the JSON values of one response. */
export function repliesOn({ protocolBinding, protocolVersion }) {
  if (protocolBinding !== "JSONRPC") return [...STREAMS, [{ error: { code: 404, message: "No", details } }]];
  const wrap = (event) => ({
    jsonrpc: "2.0",
    id: 1,
    result: protocolVersion === "0.3" ? encodeEvent(event, false) : event,
  });
  const error = { code: -32001, message: "No", data: details };
  return [...STREAMS.map((events) => events.map(wrap)), [{ jsonrpc: "2.0", id: 1, error }]];
}

/** One value of the list is mutated. */
export const mutatedReplies = (chosen) =>
  fc
    .tuple(fc.noBias(fc.constantFrom(...repliesOn(chosen))), fc.nat(1))
    .chain(([values, at]) =>
      fc.tuple(
        ...values.map((one, index) =>
          index === at % values.length ? mutatedText([one]) : fc.constant(JSON.stringify(one)),
        ),
      ),
    );
