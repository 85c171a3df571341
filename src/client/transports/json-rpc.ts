/** The JSON-RPC binding (§9), for 1.0 and for 0.3. */
import { A2AError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { METHODS, type Version } from "../../protocol/methods.ts";
import { fromV03Result, toV03Params } from "../../protocol/v03/calls.ts";
import { type HttpLink, httpFrames } from "./http-binding.ts";
import { fromJsonRpc } from "./remote-errors.ts";
import { isStreaming, type Transport } from "./transport.ts";

export function jsonRpcTransport(link: HttpLink, version: Version): Transport {
  let requests = 0;
  return {
    async *exchange(method, request, attempt) {
      const name = version === "0.3" ? METHODS[method].v03 : method;
      if (name === undefined) throw new A2AError("UNSUPPORTED_OPERATION", `A2A 0.3 has no ${method} on JSON-RPC.`);
      const params = version === "0.3" ? toV03Params(method, request) : request;
      const body = JSON.stringify({ jsonrpc: "2.0", id: ++requests, method: name, params });
      const accept = isStreaming(method) ? "text/event-stream" : "application/json";
      const headers = { ...attempt.headers, accept, "content-type": "application/json" };

      const frames = httpFrames(
        link,
        { method: "POST", url: link.url, body },
        { ...attempt, headers },
        "a JSON-RPC response",
      );
      for await (const { json, id, response, refuse } of frames) {
        if (!isObject(json)) return refuse();
        if (isObject(json.error)) throw fromJsonRpc(json.error, response);
        // Some servers leave out a result that is null.
        const isResult = "result" in json || (method === "DeleteTaskPushNotificationConfig" && "jsonrpc" in json);
        if (!isResult || response.status >= 300) return refuse();
        yield { json: version === "0.3" ? fromV03Result(method, json.result) : json.result, id };
      }
    },
  };
}
