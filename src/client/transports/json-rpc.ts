/** The JSON-RPC binding (§9), for 1.0 and for 0.3. */
import { bodyFor, contentHeaders, nameIn } from "../../protocol/calls/call.ts";
import { A2AError } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import { isStreaming, type Version } from "../../protocol/methods.ts";
import { fromV03Result } from "../../protocol/v03/calls.ts";
import { type HttpLink, httpFrames, type Reader } from "./http-binding.ts";
import { fromJsonRpc } from "./remote-errors.ts";
import type { Transport } from "./transport.ts";

export function jsonRpcTransport(link: HttpLink, version: Version, read = strictReader(link, version)): Transport {
  let requests = 0;
  return {
    async *exchange(method, request, attempt) {
      if (!nameIn(version, method))
        throw new A2AError("UNSUPPORTED_OPERATION", `A2A 0.3 has no ${method} on JSON-RPC.`);
      const body = JSON.stringify(bodyFor({ version, binding: "JSONRPC" }, method, request, ++requests));
      const http = { method: "POST", url: link.url, body };
      const headers = { ...attempt.headers, ...contentHeaders("JSONRPC", isStreaming(method), http) };
      yield* read(method, request, http, { ...attempt, headers });
    },
  };
}

function strictReader(link: HttpLink, version: Version): Reader {
  return async function* (method, _request, http, attempt) {
    for await (const { json, id, response, refuse } of httpFrames(link, http, attempt, "a JSON-RPC response")) {
      if (!isObject(json)) return refuse();
      if (isObject(json.error)) throw fromJsonRpc(json.error, response);
      // Some servers leave out a result that is null.
      const isResult = "result" in json || (method === "DeleteTaskPushNotificationConfig" && "jsonrpc" in json);
      if (!isResult || response.status >= 300) return refuse();
      yield { json: version === "0.3" ? fromV03Result(method, json.result) : json.result, id };
    }
  };
}
