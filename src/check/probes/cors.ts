/** Checks the agent's CORS headers as a browser would. No request here has credentials. */
import type { Discovery } from "../../client/discovery/types.ts";
import { METHODS } from "../../protocol/methods.ts";
import { bareRequest, type ProbeContext, unknownTask } from "../probe-context.ts";
import type { Fault, Verdict } from "../probe-results.ts";

/**
 * Nobody can own this origin, so an agent that allows it allows everyone. It is only sent in a header, never called.
 */
const UNKNOWN_ORIGIN = "https://errand-check.invalid";
const NO_ORIGIN = { skipped: "name the origin of your web page with --origin" };

function allowsOrigin(headers: Headers, origin: string): boolean {
  return [origin, "*"].includes(headers.get("access-control-allow-origin") ?? "");
}

function blocked(message: string, fix: string): Fault[] {
  return [{ rule: "cors-blocked", message, fix }];
}

/** A GetTask for an unknown task. On both HTTP bindings, a browser sends a preflight request for it. */
function harmlessRequest({ client }: ProbeContext): { method: string; url: string; body?: string } {
  const params = unknownTask();
  const url = new URL(client.address);
  if (client.interface.protocolBinding === "JSONRPC") {
    const method = client.interface.protocolVersion === "0.3" ? METHODS.GetTask.v03 : "GetTask";
    return { method: "POST", url: url.href, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) };
  }
  const { tenant } = client.interface;
  url.pathname = `${url.pathname.replace(/\/+$/, "")}${tenant ? `/${encodeURIComponent(tenant)}` : ""}/tasks/${params.id}`;
  return { method: "GET", url: url.href };
}

function headersOfPage({ client, discovery }: ProbeContext): string[] {
  const credentials = Object.values(discovery.card.securitySchemes ?? {}).flatMap((scheme) => {
    const { apiKeySecurityScheme: key, mtlsSecurityScheme: mtls } = scheme;
    if (key) return key.location === "header" && /^[\w-]+$/.test(key.name) ? key.name.toLowerCase() : [];
    return mtls ? [] : "authorization";
  });
  const version = client.interface.protocolVersion === "0.3" ? [] : ["a2a-version"];
  return [...new Set(["content-type", ...version, ...credentials.slice(0, 5)])].sort();
}

function preflight(probeContext: ProbeContext, origin: string): ReturnType<typeof bareRequest> {
  const { method, url } = harmlessRequest(probeContext);
  return bareRequest(
    probeContext.discovery,
    { method: "OPTIONS", url },
    {
      origin,
      "access-control-request-method": method,
      "access-control-request-headers": headersOfPage(probeContext).join(","),
    },
  );
}

/** Checks whether any web page may call the agent with its visitor's cookies. */
export async function probeCorsCredentials(probeContext: ProbeContext): Promise<Verdict> {
  if (probeContext.client.interface.protocolBinding === "GRPC") return undefined;
  const { headers } = await preflight(probeContext, UNKNOWN_ORIGIN);
  if (headers.get("access-control-allow-credentials") !== "true" || !allowsOrigin(headers, UNKNOWN_ORIGIN)) return [];
  const fix = "Allow only the origins that you know, or drop Access-Control-Allow-Credentials.";
  if (headers.get("access-control-allow-origin") === "*") {
    const message = "It allows credentials from the origin *, a pair that browsers refuse.";
    return [{ rule: "cors-credentials", message, fix, severity: "warning" }];
  }
  const message = "It allows credentials from whatever origin asks, so any page can call it as its visitor.";
  return [{ rule: "cors-credentials", message, fix }];
}

export async function probeCors(probeContext: ProbeContext): Promise<Verdict> {
  const { client, discovery, options } = probeContext;
  const { origin } = options;
  if (client.interface.protocolBinding === "GRPC") return undefined;
  if (origin === undefined) return NO_ORIGIN;

  const { status, headers } = await preflight(probeContext, origin);
  if (status >= 300 || !allowsOrigin(headers, origin)) {
    const fix = "Answer OPTIONS before any auth, with the origin in Access-Control-Allow-Origin.";
    return blocked(`The preflight request (HTTP ${status}) does not allow ${origin}.`, fix);
  }
  const allowed = (headers.get("access-control-allow-headers") ?? "").toLowerCase().split(/\s*,\s*/);
  // The wildcard does not cover Authorization.
  const missing = headersOfPage(probeContext).filter(
    (name) => !allowed.includes(name) && (name === "authorization" || !allowed.includes("*")),
  );
  if (missing.length > 0) {
    return blocked(`A page may not send ${missing.join(", ")}.`, "Add that to Access-Control-Allow-Headers.");
  }
  const sent = { origin, "content-type": "application/json", "a2a-version": client.interface.protocolVersion };
  const response = await bareRequest(discovery, harmlessRequest(probeContext), sent);
  if (allowsOrigin(response.headers, origin)) return [];
  const message = `The preflight allows ${origin}, but the response itself (HTTP ${response.status}) does not.`;
  return blocked(message, "Send Access-Control-Allow-Origin with every response, errors too.");
}

export async function probeCardCors(discovery: Discovery, url: URL, origin: string | undefined): Promise<Verdict> {
  if (origin === undefined) return NO_ORIGIN;
  const { headers } = await bareRequest(discovery, { method: "GET", url: url.href }, { origin });
  if (allowsOrigin(headers, origin)) return [];
  return blocked(`A page at ${origin} may not read the card.`, "Send Access-Control-Allow-Origin with the card.");
}
