import { type CredentialSlot, type GrpcPlan, type HttpPlan, requestType, TOKEN_VARIABLE } from "./plan.ts";
import { jsonText, literal, needsText } from "./quoting.ts";

const TOKEN = `os.environ["${TOKEN_VARIABLE}"]`;
const READ_EVENTS = `    for line in response:
        if line.strip():
            print(line.decode().rstrip(), flush=True)`;

/** Uses only the standard library. */
export function pythonHttp({ url, verb, headers, secret, secretInUrl, body, streams }: HttpPlan): string {
  const isText = needsText(body);
  return [
    ...(body === undefined || isText ? [] : ["import json"]),
    ...(secret || secretInUrl ? ["import os"] : []),
    ...(secretInUrl ? ["from urllib.parse import quote"] : []),
    "from urllib.request import Request, urlopen",
    "",
    ...(body === undefined ? [] : [`body = ${isText ? jsonText(jsonText(body)) : literal(body, "python")}`]),
    "request = Request(",
    `    ${jsonText(url)}${secretInUrl ? ` + quote(${TOKEN})` : ""},`,
    `    method="${verb}",`,
    `    headers=${literal(Object.fromEntries(headers), "python", "    ")},`,
    ...(body === undefined ? [] : [`    data=${isText ? "body" : "json.dumps(body)"}.encode(),`]),
    ")",
    ...(secret ? [`request.add_unredirected_header(\n    ${pairOf(secret)}\n)`] : []),
    "with urlopen(request) as response:",
    streams ? READ_EVENTS : "    print(response.read().decode())",
  ].join("\n");
}

export function pythonGrpc({ operation, authority, tls, headers, secret, body, streams }: GrpcPlan): string {
  const channel = tls
    ? `secure_channel(${jsonText(authority)}, grpc.ssl_channel_credentials())`
    : `insecure_channel(${jsonText(authority)})`;
  const call = `agent.${operation}(request, metadata=metadata)`;
  return [
    "# pip install 'a2a-sdk[grpc]>=1'",
    ...(secret ? ["import os", ""] : []),
    "import grpc",
    "from a2a.types import a2a_pb2, a2a_pb2_grpc",
    "from google.protobuf.json_format import MessageToJson, ParseDict",
    "",
    `body = ${literal(body, "python")}`,
    `request = ParseDict(body, a2a_pb2.${requestType(operation)}())`,
    "metadata = [",
    ...(secret ? [`    (${pairOf(secret)}),`] : []),
    ...headers.map(([name, value]) => `    (${jsonText(name)}, ${jsonText(value)}),`),
    "]",
    `with grpc.${channel} as channel:`,
    "    agent = a2a_pb2_grpc.A2AServiceStub(channel)",
    streams ? `    for event in ${call}:\n        print(MessageToJson(event))` : `    print(MessageToJson(${call}))`,
  ].join("\n");
}

function pairOf({ name, prefix }: CredentialSlot): string {
  return `${jsonText(name)}, ${prefix ? `${jsonText(prefix)} + ` : ""}${TOKEN}`;
}
