/** Agents that stray from the specification as real ones do. Each means to say `TIDE`, or to fail for `REASON`. */
import { setTimeout as sleep } from "node:timers/promises";
import { agentMessage, asking, cardAt, chunk, mockServer, status, task } from "./mock.ts";

export const TIDE = "High tide at noon";
export const REASON = "The tide table is missing";
const WORDS = ["High ", "tide ", "at noon"];
const SSE = "text/event-stream";

const working = { task: task("WORKING") };
const done = status("COMPLETED");
const plain = [working, chunk(TIDE, false), done];
const said = (text, messageId = "m1") => ({ message: agentMessage(text, { messageId }) });
const saying = (state, message) => ({
  statusUpdate: { ...status("WORKING").statusUpdate, status: { state, message } },
});
const progress = (text, messageId = text) => saying("TASK_STATE_WORKING", agentMessage(text, { messageId }));
const artifact = (fields, more = {}) => ({
  artifactUpdate: { taskId: "t1", contextId: "c1", artifact: fields, ...more },
});
const thought = { text: "Let me think.", metadata: { adk_thought: true } };
const asked = agentMessage("When?", { role: "ROLE_USER" });
const rpc = (result) => JSON.stringify({ jsonrpc: "2.0", id: 1, result });

const streams = (...events) => ({ send: (call) => call.events(...events).end() });
const writes = (type, body) => ({ send: (call) => call.send(200, body, { "content-type": type }) });
const framed = (type, frame, end = "") => writes(type, plain.map((event) => frame(rpc(event))).join("") + end);
const thenError = (events, error) => (call) =>
  call.events(...events).response.end(`data: ${JSON.stringify(error)}\n\n`);
const raised = { jsonrpc: "2.0", id: 1, error: { code: -32603, message: REASON } };

const old = {
  ids: { taskId: "t1", contextId: "c1" },
  task: { kind: "task", id: "t1", contextId: "c1", status: { state: "working" } },
  artifact: { artifactId: "a1", parts: [{ kind: "text", text: TIDE }] },
};
const oldEnd = (final) => ({ kind: "status-update", ...old.ids, status: { state: "completed" }, final });
const oldChunk = { kind: "artifact-update", ...old.ids, artifact: old.artifact };
const oldPlain = [old.task, oldChunk, oldEnd(true)];

/** `send` answers a message, and `stored` is what GetTask gives. `flagged` is the rule by which the check finds it. */
export const ANSWERING = {
  "sends a Message for each chunk": { ...streams(...WORDS.map((text) => said(text))), flagged: "stream-order" },
  "starts its Messages with an empty one, and pauses": {
    async send(call) {
      call.events({ message: { messageId: "m1", role: "ROLE_AGENT" } }, said("High "));
      await sleep(300);
      call.events(said("tide "), said("at noon")).end();
    },
  },
  "gives each chunk's Message its own id": streams(
    ...["Hi", "gh", " tide", " at noon"].map((text) => said(text, text)),
  ),
  "sends all the text so far in each Message": streams(said("High"), said("High tide"), said(TIDE)),
  "repeats the whole after the chunks": streams(...WORDS.map((text) => said(text)), said(TIDE)),
  "sends chunks as Messages within a task": streams(working, ...WORDS.map((text) => said(text)), done),
  "reports progress between its Messages": streams(
    working,
    ...WORDS.flatMap((text) => [said(text), status("WORKING")]),
    done,
  ),
  "announces its task with a Message": streams(said("On it"), ...plain),
  "echoes the caller's message": { send: (call) => call.events({ message: call.params.message }, said(TIDE)).end() },
  "answers only in its history": {
    ...streams(working, done),
    stored: task("COMPLETED", undefined, { history: [asked, agentMessage("Looking"), agentMessage(TIDE)] }),
  },
  "gives its history only when asked, and does not stream": {
    streaming: false,
    send: (call) => call.result(working),
    stored: ({ historyLength }) =>
      task("COMPLETED", undefined, { history: historyLength ? [asked, agentMessage(TIDE)] : [] }),
  },
  "answers only in its last progress": {
    ...streams(working, progress("Looking"), progress(TIDE), done),
    flagged: "result-misplaced",
  },
  "streams chunks as progress": streams(
    working,
    ...["Looking…", "Hi", "gh", " tide", " at noon"].map((text) => progress(text)),
    done,
  ),
  "stores an artifact that it does not stream": { ...streams(working, done), stored: task("COMPLETED", TIDE) },
  "ends with an empty artifact and a message": streams(
    working,
    chunk(""),
    saying("TASK_STATE_COMPLETED", agentMessage(TIDE)),
  ),
  "completes, though not finally, before its artifact": {
    version: "0.3.0",
    async send(call) {
      call.events(old.task, oldEnd(false));
      await sleep(300);
      call.events(oldChunk, oldEnd(true)).end();
    },
    flagged: "stream-order",
  },
  "sends its last chunk after the end": streams(working, chunk("High "), done, chunk("tide at noon")),
  "sends its artifact in a Task after the end": streams(working, done, { task: task("COMPLETED", TIDE) }),
  "thinks aloud in its artifact": streams(working, artifact({ artifactId: "a1", parts: [thought] }), chunk(TIDE), done),
  "thinks aloud in its Message": streams({ message: agentMessage("m", { parts: [thought, { text: TIDE }] }) }),
  "marks a whole event as a thought": streams(
    working,
    artifact({ artifactId: "a0", parts: [{ text: "Hmm." }] }, { metadata: { adk_thought: true } }),
    ...plain.slice(1),
  ),
  "shows its tool calls as artifacts": streams(
    working,
    ...["function_call", "function_response"].map((adk_type) =>
      artifact({ artifactId: adk_type, parts: [{ data: { name: "look" }, metadata: { adk_type } }] }),
    ),
    ...plain.slice(1),
  ),
  "gives each chunk a new artifact id": streams(
    working,
    ...WORDS.map((text) => artifact({ artifactId: text, name: "result", parts: [{ text }] })),
    done,
  ),
  "stores each chunk as an artifact of one id": streams({
    task: task("COMPLETED", undefined, { artifacts: WORDS.map((text) => ({ artifactId: "a1", parts: [{ text }] })) }),
  }),
  "leaves out every id of its updates": {
    ...streams(
      working,
      ...WORDS.map((text, at) => ({ artifactUpdate: { artifact: { parts: [{ text }] }, append: at > 0 } })),
      { statusUpdate: { status: { state: "TASK_STATE_COMPLETED" } } },
    ),
    flagged: "invalid-response",
  },
  "has numbers for ids": streams({ task: { ...task("COMPLETED", TIDE), id: 7, contextId: 8 } }),
  "needs acceptedOutputModes": {
    version: "0.3.0",
    send: (call) =>
      call.params.configuration?.acceptedOutputModes
        ? call.events(...oldPlain).end()
        : call.send(500, "Internal Server Error"),
    flagged: "invalid-response",
  },
  "says 0.2.0 and speaks 0.3": { version: "0.2.0", ...streams(...oldPlain), flagged: "version-old" },
  "redirects to its address with a slash": { redirects: true, ...streams(...plain), flagged: "wrong-endpoint" },
  "answers 1.0 in the shapes of 0.3": { ...streams(...oldPlain), flagged: "invalid-response" },
  "answers 0.3 in the shapes of 1.0": { version: "0.3.0", ...streams(...plain) },
  "spells things its own way": streams({
    id: "t1",
    status: "Completed",
    artifacts: [{ parts: [{ root: { text: "High " } }, "tide ", { type: "text", content: "at noon" }] }],
  }),
  "leaves out the envelope": {
    ...writes(SSE, plain.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")),
    flagged: "invalid-response",
  },
  "writes an empty error beside its result": writes(
    "application/json",
    JSON.stringify({ result: { task: task("COMPLETED", TIDE) }, error: { code: 0, message: "" } }),
  ),
  "labels its stream as JSON": {
    ...framed("application/json", (json) => `data: ${json}\n\n`),
    flagged: "invalid-response",
  },
  "labels one value as a stream": writes(SSE, JSON.stringify({ result: { task: task("COMPLETED", TIDE) } }, null, 2)),
  "streams lines of JSON": framed("application/x-ndjson", (json) => `${json}\n`),
  "streams between record separators": framed(SSE, (json) => `${json}\u001e`),
  "ends no event with a blank line": framed(SSE, (json) => `data: ${json}\n`),
  "writes data: twice": framed(SSE, (json) => `data: data: ${json}\n\n`),
  "sends pings and marks its end": {
    ...framed(SSE, (json) => `event: ping\ndata: 12:00\n\ndata: {}\n\ndata: ${json}\n\n`, "data: [DONE]\n\n"),
    flagged: "invalid-response",
  },
  "streams though its card says that it does not": { streaming: false, ...streams(...WORDS.map((text) => said(text))) },
  "streams a task though its card says that it does not": { streaming: false, ...streams(...plain.slice(1)) },
};

const stateless = { ...task("WORKING"), status: { message: agentMessage(REASON) } };

export const FAILING = {
  "gives its status no state": { ...streams({ task: stateless }), stored: stateless, flagged: "invalid-response" },
  "gives no state, and keeps no task": streams(working, saying(undefined, agentMessage(REASON))),
  "raises, and says why only in its stream": { send: thenError([working], raised), stored: task("FAILED") },
  "raises after it has failed": { send: thenError([working, status("FAILED")], raised) },
  "raises, and leaves its task working": { send: thenError([working], raised), stored: task("WORKING") },
  "raises, and keeps no task": { send: thenError([working], raised) },
  "sends its error as a result": { send: thenError([working], { result: { error: REASON } }), stored: task("FAILED") },
  "sends an error event in plain text": writes(SSE, `event: error\ndata: ${REASON}\n\n`),
  "fails, and says why only in its history": {
    ...streams(working, status("FAILED")),
    stored: task("FAILED", undefined, { history: [asked, agentMessage(REASON)] }),
  },
  "fails under another id": streams(working, {
    task: { ...task("FAILED"), id: "t2", status: { state: "TASK_STATE_FAILED", message: agentMessage(REASON) } },
  }),
  "gives the cause in the data of its error": {
    send: (call) => call.error(-32603, "Internal error", { details: REASON }),
  },
  "answers HTTP 500 with a detail": { send: (call) => call.send(500, { detail: REASON }) },
  "answers with JSON that is not A2A": { send: (call) => call.result({ problem: REASON }) },
  "has a state that no version has": streams({
    task: { ...stateless, status: { ...stateless.status, state: "BORED" } },
  }),
  "is cut off among its Messages": { send: (call) => call.events(said("The tide "), said("table is missing")).cut() },
};

const call = { data: { id: "call-1", name: "pick", args: {} }, metadata: { adk_type: "function_call" } };
const onCall = {
  ...task("WORKING"),
  status: { state: "TASK_STATE_INPUT_REQUIRED", message: agentMessage("q", { parts: [call] }) },
};
const pausing = (paused, answer) => ({
  send: (call) =>
    call.params.message.taskId ? answer(call, call.params.message.parts[0]) : call.events({ task: paused }).end(),
  stored: paused,
});

/** Each asks once, and then says `High tide at <the answer>`. */
export const ASKING = {
  "pauses on a tool call": pausing(onCall, (call, { data, metadata }) => {
    const fits = metadata?.adk_type === "function_response" && data.id === "call-1" && data.name === "pick";
    call.events({ task: fits ? task("COMPLETED", `High tide at ${data.response.result}`) : task("REJECTED") }).end();
  }),
  "starts a new task for the answer": pausing(asking("Which port?"), (call, { text }) =>
    call.events({ task: { ...task("COMPLETED", `High tide at ${text}`), id: "t2" } }).end(),
  ),
  "completes, and then asks": {
    ...pausing(asking("Which port?"), (call, { text }) =>
      call.events({ task: task("COMPLETED", `High tide at ${text}`) }).end(),
    ),
    first: (call) =>
      call.events(working, done, saying("TASK_STATE_INPUT_REQUIRED", asking("Which port?").status.message)).end(),
  },
  "asks only in its history": pausing(
    task("INPUT_REQUIRED", undefined, { history: [asked, agentMessage("Which port?")] }),
    (call, { text }) => call.events({ task: task("COMPLETED", `High tide at ${text}`) }).end(),
  ),
};

export function serveStray({
  send,
  first = send,
  stored = undefined,
  version = "1.0",
  streaming = true,
  redirects = false,
}) {
  return mockServer((call) => {
    const { origin, method, params } = call;
    const url = `${origin}/rpc`;
    if (method.startsWith("GET ")) {
      const { supportedInterfaces, ...card } = cardAt(origin, { capabilities: { streaming } });
      const address =
        version === "1.0" ? { supportedInterfaces: [supportedInterfaces[0]] } : { url, protocolVersion: version };
      return call.send(200, { ...card, ...address });
    }
    if (redirects && call.response.req.url === "/rpc") return call.send(307, "", { location: `${url}/` });
    if (/^(Send|message\/)/.test(method)) return (params.message.taskId ? send : first)(call);
    if (!/^(GetTask|tasks\/get)$/.test(method)) return call.error(-32004);
    if (!stored || params.id !== "t1") return call.error(-32001);
    call.result(typeof stored === "function" ? stored(params) : stored);
  });
}
