import { editJson, inStream, rpcError, rpcResult } from "../support.ts";
import { rpc, when } from "./planting.ts";

const withStatus = (events, status) => ({ statusUpdate: { ...events.at(-1).statusUpdate, status } });

export const WORK_FAULTS = [
  [
    "task-lost",
    "a new task cannot be read",
    {
      tamper: when(rpc("SendMessage"), (response) =>
        editJson(response, ({ result }) => Object.assign(result.task, { id: "gone" })),
      ),
    },
  ],
  [
    "task-left-running",
    "cancel does nothing",
    { tamper: ({ method }, next) => (method === "tasks/cancel" ? rpcError(-32001) : next()) },
    { send: "ask" },
  ],
  [
    "stream-content-type",
    "a stream is one JSON value",
    { tamper: when(rpc("SendStreamingMessage"), () => rpcResult({ message: { parts: [] } })) },
  ],
  ["stream-order", "a stream lacks its Task", { tamper: inStream((events) => events.slice(1)) }],
  [
    "stream-order",
    "a task's stream has a Message",
    { tamper: inStream((events) => events.toSpliced(1, 0, { message: { parts: [{ text: "Hello" }] } })) },
  ],
  [
    "stream-ids",
    "an event is of another task",
    { tamper: inStream((events) => events.with(1, { statusUpdate: { ...events[1].statusUpdate, taskId: "other" } })) },
  ],
  [
    "invalid-response",
    "a status has no state",
    { tamper: inStream((events) => events.toSpliced(1, 0, withStatus(events, {}))) },
  ],
  [
    "result-misplaced",
    "the answer is only a progress message",
    {
      tamper: inStream((events) => [
        events[0],
        withStatus(events, { state: "TASK_STATE_WORKING", message: { role: "ROLE_AGENT", parts: [{ text: "Noon" }] } }),
        events.at(-1),
      ]),
    },
  ],
  [
    "version-old",
    "the card says 0.2",
    { card: (card) => Object.assign(card.supportedInterfaces.at(-1), { protocolVersion: "0.2" }) },
  ],
  ["stream-ends-early", "a stream lacks its end", { tamper: inStream((events) => events.slice(0, -1)) }],
  ["stream-stays-open", "a stream never closes", { tamper: inStream((events) => events, { close: false }) }],
  [
    "stream-buffered",
    "a minute's events come at once",
    {
      tamper: inStream((events) => {
        events[0].task.status.timestamp = new Date(Date.now() - 60_000).toISOString();
        return events;
      }),
    },
    {},
    { severity: "error" },
  ],
  [
    "stream-buffered",
    "a proxy gives the stream a length",
    {
      tamper: when(rpc("SendStreamingMessage"), async (response) => {
        const body = Buffer.from(await response.arrayBuffer());
        return new Response(body, {
          headers: { "content-type": "text/event-stream", "content-length": String(body.length) },
        });
      }),
    },
  ],
  ["stream-silent", "no event ever comes", { tamper: inStream(() => [], { close: false }) }, { callTimeout: "3s" }],
];
