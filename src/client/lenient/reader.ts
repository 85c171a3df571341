/**
 * The client's reader of HTTP responses. It takes any framing, envelope and spelling whose meaning is clear.
 * `errand check` and the workbench do not use this folder, so they still see each breach.
 */
import { isObject } from "../../protocol/json.ts";
import { isStreaming, METHODS, type Method, type Version } from "../../protocol/methods.ts";
import { fromV03Result } from "../../protocol/v03/calls.ts";
import type { HttpLink, Reader } from "../transports/http-binding.ts";
import { fromHttp } from "../transports/remote-errors.ts";
import type { Frame } from "../transports/transport.ts";
import { isFiller, resultIn } from "./envelope.ts";
import { payloadsOf } from "./framing.ts";
import { Ids } from "./ids.ts";
import { asOneResponse } from "./one-response.ts";
import { sendFollowing } from "./redirects.ts";
import { eventOf, taskOf } from "./shapes.ts";

export function lenientReader(link: HttpLink, isRpc: boolean, version: Version): Reader {
  const read: Reader = async function* (method, request, http, attempt) {
    const response = await sendFollowing(link.fetch, link.tap, http, attempt);
    const expectation = {
      isRpc,
      ofTask: METHODS[method].path.includes("{"),
      mayBeEmpty: method === "DeleteTaskPushNotificationConfig",
    };
    const { id, message } = request as { id?: string; message?: { taskId?: string; messageId?: string } };
    const ids = new Ids(id ?? message?.taskId ?? message?.messageId);
    if (response.redirect !== undefined) throw fromHttp(response, "", "an A2A response");
    for await (const payload of payloadsOf(response, isStreaming(method), link.maxResponseBytes)) {
      if (isFiller(payload)) continue;
      const result = resultIn(payload, response, expectation);
      yield { ...shapeOf(method, result, version, ids), id: payload.id };
      if (payload.isEvent && !isStreaming(method) && method !== "SendMessage") return;
    }
    if (response.status >= 300) throw fromHttp(response, "", "an A2A response");
  };
  return (method, ...rest) =>
    method === "SendMessage" ? asOneResponse(read(method, ...rest), link.maxResponseBytes) : read(method, ...rest);
}

function shapeOf(method: Method, result: unknown, version: Version, ids: Ids): Frame {
  if (method === "SendMessage" || isStreaming(method)) {
    const json = eventOf(result);
    if (isObject(json)) ids.fill(json);
    const isNotFinal = isObject(json) && isObject(json.statusUpdate) && json.statusUpdate.final === false;
    return { json, sent: result, isNotFinal };
  }
  if (method === "GetTask" || method === "CancelTask") {
    const task = taskOf(result);
    ids.fill({ task });
    return { json: task, sent: result };
  }
  if (method === "ListTasks") {
    const page = Array.isArray(result) ? { tasks: result } : result;
    if (!isObject(page) || !Array.isArray(page.tasks)) return { json: page };
    const tasks = page.tasks.map(taskOf);
    for (const task of tasks) new Ids(undefined).fill({ task });
    return { json: { ...page, tasks }, sent: result };
  }
  return { json: version === "0.3" ? fromV03Result(method, result) : result };
}
