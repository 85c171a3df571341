import { type GrpcPlan, type HttpPlan, TOKEN_VARIABLE } from "./plan.ts";
import { literal, shellText } from "./quoting.ts";

export function curl(plan: HttpPlan): string {
  const { verb, url, body, streams, secretInUrl } = plan;
  const flags = [
    streams ? "-sSN" : "-sS",
    ...(/[[\]{}]/.test(url) ? ["--globoff"] : []),
    ...(verb === (body === undefined ? "GET" : "POST") ? [] : ["-X", verb]),
  ];
  return [
    `curl ${flags.join(" ")} ${shellText(url)}${secretInUrl ? `"$${TOKEN_VARIABLE}"` : ""}`,
    ...headerFlags(plan),
    ...(body === undefined ? [] : [`--data-raw ${shellText(literal(body, "json", "  "))}`]),
  ].join(" \\\n  ");
}

export function grpcurl(plan: GrpcPlan): string {
  const command = [
    `grpcurl ${plan.tls ? "" : "-plaintext "}-import-path . -proto a2a.proto`,
    ...headerFlags(plan),
    `-d ${shellText(literal(plan.body, "json", "  "))}`,
    // A host's name may start with a dash.
    `${plan.authority.startsWith("-") ? "-- " : ""}${shellText(plan.authority)} ${plan.path.slice(1)}`,
  ];
  return `# Needs the specification's a2a.proto here, and the google/api/*.proto that it imports.\n${command.join(" \\\n  ")}`;
}

/** curl drops a header that has no value, unless it ends in a semicolon. */
function headerFlags(plan: HttpPlan | GrpcPlan): string[] {
  const { headers, secret } = plan;
  return [
    ...(secret ? [`-H "${secret.name}: ${secret.prefix}$${TOKEN_VARIABLE}"`] : []),
    ...headers.map(
      ([name, value]) => `-H ${shellText(value === "" && "url" in plan ? `${name};` : `${name}: ${value}`)}`,
    ),
  ];
}
