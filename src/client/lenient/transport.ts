import type { Version } from "../../protocol/methods.ts";
import type { SendMessageRequest } from "../../protocol/types.ts";
import type { HttpLink } from "../transports/http-binding.ts";
import { jsonRpcTransport } from "../transports/json-rpc.ts";
import { restTransport } from "../transports/rest.ts";
import type { Transport } from "../transports/transport.ts";
import { lenientReader } from "./reader.ts";

/** An HTTP binding for agents that may stray from the specification. */
export function lenientTransport(link: HttpLink, isRpc: boolean, version: Version): Transport {
  const read = lenientReader(link, isRpc, version);
  if (!isRpc) return restTransport(link, read);
  const transport = jsonRpcTransport(link, version, read);
  if (version !== "0.3") return transport;
  return {
    exchange(method, request, attempt) {
      if (!method.startsWith("Send")) return transport.exchange(method, request, attempt);
      // 0.2 required this field, and some agents still do. An empty list accepts every mode.
      const { configuration: given } = request as SendMessageRequest;
      const configuration = { ...given, acceptedOutputModes: given?.acceptedOutputModes ?? [] };
      return transport.exchange(method, { ...request, configuration }, attempt);
    },
  };
}
