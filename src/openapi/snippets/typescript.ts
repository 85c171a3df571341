import type { Method } from "../../protocol/methods.ts";
import { type GrpcPlan, type HttpPlan, requestType, TOKEN_VARIABLE } from "./plan.ts";
import { jsonText, keyText, literal, needsText } from "./quoting.ts";

const TOKEN = `process.env.${TOKEN_VARIABLE}`;
/** The methods that have a different name in the official SDK. */
const SDK_NAMES: Partial<Record<Method, string>> = {
  SendStreamingMessage: "sendMessageStream",
  SubscribeToTask: "resubscribeTask",
  ListTaskPushNotificationConfigs: "listTaskPushNotificationConfig",
};

const READ_EVENTS = `const decoder = new TextDecoder();
let rest = "";
for await (const chunk of response.body ?? []) {
  const lines = (rest + decoder.decode(chunk, { stream: true })).split("\\n");
  rest = lines.pop() ?? "";
  for (const line of lines) {
    if (line.startsWith("data:")) console.log(line.slice(5).trim());
  }
}
if (rest) console.log(rest);`;

export function typescriptHttp(plan: HttpPlan): string {
  const { url, verb, body, secretInUrl, streams } = plan;
  return [
    `const response = await fetch(${jsonText(url)}${secretInUrl ? ` + encodeURIComponent(${TOKEN} ?? "")` : ""}, {`,
    `  method: "${verb}",`,
    "  headers: {",
    ...headerLines(plan).map((line) => `    ${line}`),
    "  },",
    ...(body === undefined ? [] : [`  body: ${bodyText(body)},`]),
    "});",
    "if (!response.ok) throw new Error(await response.text());",
    streams ? READ_EVENTS : "console.log(await response.text());",
  ].join("\n");
}

export function typescriptGrpc(plan: GrpcPlan): string {
  const { operation, authority, tls, body, streams } = plan;
  const type = requestType(operation);
  const method = SDK_NAMES[operation] ?? operation.replace(/^./, (first) => first.toLowerCase());
  const call = `agent.${method}(request, options)`;
  return [
    "// npm install @a2a-js/sdk @grpc/grpc-js @bufbuild/protobuf",
    `import { AgentCard, ${type} } from "@a2a-js/sdk";`,
    'import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";',
    'import { credentials } from "@grpc/grpc-js";',
    "",
    "const agent = await new GrpcTransportFactory({",
    `  grpcChannelCredentials: credentials.${tls ? "createSsl" : "createInsecure"}(),`,
    `}).create(${jsonText(authority)}, AgentCard.fromJSON({}));`,
    "const serviceParameters = {",
    ...headerLines(plan).map((line) => `  ${line}`),
    "};",
    "const options = { serviceParameters };",
    `const request = ${type}.fromJSON(${literal(body, "typescript")});`,
    streams
      ? `const events = ${call};\nfor await (const event of events) console.log(JSON.stringify(event));`
      : `const result = await ${call};\nconsole.log(JSON.stringify(result));`,
  ].join("\n");
}

function bodyText(body: unknown): string {
  return needsText(body) ? jsonText(jsonText(body)) : `JSON.stringify(${literal(body, "typescript", "  ")})`;
}

function headerLines({ headers, secret }: HttpPlan | GrpcPlan): string[] {
  return [
    ...(secret ? [`${keyText(secret.name, "typescript")}: \`${secret.prefix}\${${TOKEN}}\`,`] : []),
    ...headers.map(([name, value]) => `${keyText(name, "typescript")}: ${jsonText(value)},`),
  ];
}
