/** The providers' wire formats, by the path that each is served at. A streamed reply with `stop` ends after its text. */

const list = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const textIn = (content) =>
  list(content)
    .flatMap((part) => part.text ?? [])
    .join("");
const joined = ({ text }) => text.filter((token) => typeof token === "string").join("");
const each = ({ text }, event) => text.map((token) => (token instanceof Promise ? token : event(token)));
const argumentsOf = ({ input }) => (typeof input === "string" ? input : JSON.stringify(input));

function readMessages(messages, results) {
  const of = (...roles) => messages.filter(({ role }) => roles.includes(role));
  return {
    system: of("system", "developer")
      .map(({ content }) => textIn(content))
      .join(""),
    said: of("user", "assistant").flatMap(({ content }) => textIn(content) || []),
    hasFile: of("user").some(({ content }) => list(content).some(({ type }) => /image|file|document/.test(type))),
    results,
  };
}

const anthropicStop = ({ finish, calls }) =>
  ({ length: "max_tokens", filter: "refusal" })[finish] ?? (calls.length ? "tool_use" : "end_turn");
const anthropicMessage = ({ id, usage }) => ({
  id: `msg_${id}`,
  type: "message",
  role: "assistant",
  model: "stand-in",
  content: [],
  usage: { input_tokens: usage[0], output_tokens: 0 },
});

const messages = {
  read: (body) =>
    readMessages(
      [{ role: "system", content: body.system }, ...body.messages],
      body.messages.flatMap(({ content }) =>
        list(content)
          .filter(({ type }) => type === "tool_result")
          .map((part) => textIn(part.content)),
      ),
    ),
  error: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } },
  whole: (reply) => ({
    ...anthropicMessage(reply),
    content: [
      ...(joined(reply) ? [{ type: "text", text: joined(reply) }] : []),
      ...reply.calls.map((call) => ({ type: "tool_use", ...call })),
    ],
    stop_reason: anthropicStop(reply),
    usage: { input_tokens: reply.usage[0], output_tokens: reply.usage[1] },
  }),
  *events(reply) {
    let index = -1;
    const start = (content_block) => ({ type: "content_block_start", index: ++index, content_block });
    const delta = (fields) => ({ type: "content_block_delta", index, delta: fields });
    const stop = () => ({ type: "content_block_stop", index });
    yield { type: "message_start", message: anthropicMessage(reply) };
    if (reply.reasoning) {
      yield start({ type: "thinking", thinking: "" });
      yield* [
        delta({ type: "thinking_delta", thinking: reply.reasoning }),
        delta({ type: "signature_delta", signature: "signed" }),
        stop(),
      ];
    }
    if (reply.text.length > 0) yield start({ type: "text", text: "" });
    yield* each(reply, (text) => delta({ type: "text_delta", text }));
    if (reply.stop) return;
    if (reply.text.length > 0) yield stop();
    for (const call of reply.calls) {
      yield start({ type: "tool_use", id: call.id, name: call.name, input: {} });
      yield* [delta({ type: "input_json_delta", partial_json: argumentsOf(call) }), stop()];
    }
    yield {
      type: "message_delta",
      delta: { stop_reason: anthropicStop(reply) },
      usage: { output_tokens: reply.usage[1] },
    };
    yield { type: "message_stop" };
  },
};

const chatStop = ({ finish, calls }) =>
  ({ length: "length", filter: "content_filter" })[finish] ?? (calls.length ? "tool_calls" : "stop");
const chatCalls = ({ calls }) =>
  calls.map((call, index) => ({
    index,
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: argumentsOf(call) },
  }));
const chatUsage = ({ usage: [input, output] }) => ({
  prompt_tokens: input,
  completion_tokens: output,
  total_tokens: input + output,
});
const chatHead = ({ id }) => ({ id: `chat_${id}`, created: 1, model: "stand-in" });

const chat = {
  read: (body) =>
    readMessages(
      body.messages,
      body.messages.filter(({ role }) => role === "tool").map(({ content }) => textIn(content)),
    ),
  error: { error: { type: "server_error", message: "Overloaded" } },
  whole: (reply) => ({
    ...chatHead(reply),
    object: "chat.completion",
    choices: [
      {
        index: 0,
        finish_reason: chatStop(reply),
        message: {
          role: "assistant",
          content: joined(reply) || null,
          ...(reply.calls.length > 0 && { tool_calls: chatCalls(reply) }),
        },
      },
    ],
    usage: chatUsage(reply),
  }),
  *events(reply) {
    const chunk = (delta, finish_reason = null) => ({
      ...chatHead(reply),
      object: "chat.completion.chunk",
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield chunk({ role: "assistant", content: "" });
    yield* each(reply, (content) => chunk({ content }));
    if (reply.stop) return;
    for (const call of chatCalls(reply)) yield chunk({ tool_calls: [call] });
    yield* [chunk({}, chatStop(reply)), { ...chunk({}), choices: [], usage: chatUsage(reply) }, "[DONE]"];
  },
};

function responseOf(reply) {
  const {
    id,
    calls,
    usage: [input, output],
  } = reply;
  const reason = { length: "max_output_tokens", filter: "content_filter" }[reply.finish];
  const content = [{ type: "output_text", text: joined(reply), annotations: [] }];
  return {
    id: `resp_${id}`,
    object: "response",
    created_at: 1,
    model: "stand-in",
    status: reason ? "incomplete" : "completed",
    incomplete_details: reason ? { reason } : null,
    output: [
      ...(reply.text.length > 0
        ? [{ type: "message", id: `msg_${id}`, role: "assistant", status: "completed", content }]
        : []),
      ...calls.map((call) => ({
        type: "function_call",
        id: `fc_${call.id}`,
        call_id: call.id,
        name: call.name,
        arguments: argumentsOf(call),
        status: "completed",
      })),
    ],
    usage: { input_tokens: input, output_tokens: output, total_tokens: input + output },
  };
}

const responses = {
  read(body) {
    const items = typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input;
    const results = items.filter(({ type }) => type === "function_call_output").map(({ output }) => textIn(output));
    return readMessages([{ role: "system", content: body.instructions }, ...items], results);
  },
  error: {
    type: "error",
    sequence_number: 0,
    code: "server_error",
    message: "Overloaded",
    error: { type: "server_error", code: "server_error", message: "Overloaded" },
  },
  whole: responseOf,
  *events(reply) {
    const response = responseOf(reply);
    yield { type: "response.created", response: { ...response, status: "in_progress", output: [], usage: null } };
    for (const [output_index, item] of response.output.entries()) {
      const at = { output_index, item_id: item.id, content_index: 0 };
      const isText = item.type === "message";
      if (reply.stop && !isText) return;
      yield {
        type: "response.output_item.added",
        output_index,
        item: { ...item, ...(isText ? { content: [] } : { arguments: "" }), status: "in_progress" },
      };
      if (isText) yield* each(reply, (delta) => ({ type: "response.output_text.delta", ...at, delta }));
      else yield { type: "response.function_call_arguments.delta", ...at, delta: item.arguments };
      if (reply.stop) return;
      yield { type: "response.output_item.done", output_index, item };
    }
    if (!reply.stop) yield { type: `response.${response.status}`, response };
  },
};

export const FORMATS = { messages, "chat/completions": chat, responses };
