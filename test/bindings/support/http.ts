/** The two HTTP bindings, written from the specification and not from the server's own tables. */
import { EventSourceParserStream } from "eventsource-parser/stream";
import * as undici from "undici";
import { onTestFinished } from "vitest";

/** `tls` is the authority to trust, and perhaps a certificate to show. */
export function fetchWith(tls) {
  if (!tls) return fetch;
  const dispatcher = new undici.Agent({ connect: tls });
  onTestFinished(() => dispatcher.destroy());
  return (url, init = {}) => undici.fetch(url, { ...init, dispatcher });
}

/** The one shape of an error on every binding. `status` is the binding's own: a JSON-RPC, HTTP or gRPC code. */
export function wireError(status, message, details = []) {
  const detail = (type) => details.find((one) => one["@type"] === `type.googleapis.com/google.rpc.${type}`);
  const { reason, domain, metadata } = detail("ErrorInfo") ?? {};
  const violations = detail("BadRequest")?.fieldViolations ?? [];
  const fields = violations.map(({ field }) => field);
  return Object.assign(new Error(message), { status, code: reason, domain, metadata, violations, fields });
}

export function unwrapJsonRpc({ result, error }) {
  if (error) throw wireError(error.code, error.message, error.data);
  return result;
}

export function unwrapRest(body, status) {
  if (body.error) throw wireError(status, body.error.message, body.error.details);
  return body;
}

function transport(request, unwrap) {
  return {
    async unary(method, params, headers, signal) {
      const response = await request(method, params, headers, signal);
      return { value: unwrap(await response.json(), response.status), headers: Object.fromEntries(response.headers) };
    },
    async stream(method, params, headers, signal) {
      const response = await request(method, params, headers, signal);
      if (response.headers.get("content-type") !== "text/event-stream") {
        unwrap(await response.json(), response.status);
        throw new Error("The response is neither a stream nor an error");
      }
      async function* events() {
        const frames = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
        for await (const { id, data } of frames) {
          const event = JSON.parse(data);
          yield { ...unwrap(event, event.error?.code), ...(id && { seq: Number(id) }) };
        }
      }
      return { events: events(), headers: Object.fromEntries(response.headers) };
    },
    request,
  };
}

export function jsonRpcTransport({ url }, tls = undefined) {
  const fetch = fetchWith(tls);
  const request = (method, params, headers, signal) =>
    fetch(`${url}/rpc`, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      signal,
    });
  return transport(request, unwrapJsonRpc);
}

const ROUTES = {
  SendMessage: "POST /message:send",
  SendStreamingMessage: "POST /message:stream",
  GetTask: "GET /tasks/{id}",
  ListTasks: "GET /tasks",
  CancelTask: "POST /tasks/{id}:cancel",
  SubscribeToTask: "POST /tasks/{id}:subscribe",
  CreateTaskPushNotificationConfig: "POST /tasks/{taskId}/pushNotificationConfigs",
  GetTaskPushNotificationConfig: "GET /tasks/{taskId}/pushNotificationConfigs/{id}",
  ListTaskPushNotificationConfigs: "GET /tasks/{taskId}/pushNotificationConfigs",
  DeleteTaskPushNotificationConfig: "DELETE /tasks/{taskId}/pushNotificationConfigs/{id}",
  GetExtendedAgentCard: "GET /extendedAgentCard",
};

export function restTransport({ url }, tls = undefined) {
  const fetch = fetchWith(tls);
  const request = (method, params, headers, signal) => {
    const [verb, template] = ROUTES[method].split(" ");
    const rest = Object.fromEntries(Object.entries(params).filter(([, value]) => value !== undefined));
    const path = `${rest.tenant ? "/{tenant}" : ""}${template}`.replace(/\{(\w+)\}/g, (_, name) => {
      delete rest[name];
      return encodeURIComponent(params[name]);
    });
    if (verb !== "POST") {
      return fetch(`${url}/rest${path}?${new URLSearchParams(rest)}`, { method: verb, headers, signal });
    }
    return fetch(`${url}/rest${path}`, {
      method: verb,
      headers: { "content-type": "application/a2a+json", ...headers },
      body: JSON.stringify(rest),
      signal,
    });
  };
  return transport(request, unwrapRest);
}
