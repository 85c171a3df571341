import { v4 as randomId } from "uuid";
import type { AgentCard } from "../../protocol/card-types.ts";
import type { Outcome } from "../probe-client.ts";
import { isRefusal, type ProbeContext, unknownTask } from "../probe-context.ts";
import { blocksProbe, type Fault, type Verdict } from "../probe-results.ts";

export const CERTIFICATE_ALWAYS_SENT = "your client certificate goes with every request; check again without --cert";

/** Requirements are alternatives, so an empty one allows anonymous callers. */
function requiresAuth({ securityRequirements = [] }: AgentCard): boolean {
  return (
    securityRequirements.length > 0 && securityRequirements.every(({ schemes }) => Object.keys(schemes).length > 0)
  );
}

/** Headers in the form of the card's first requirement, with a random value. */
function invalidCredentials({ securityRequirements, securitySchemes = {} }: AgentCard): Record<string, string> {
  const value = `errand-check-${randomId()}`;
  const headers = Object.keys(securityRequirements?.[0]?.schemes ?? {}).flatMap((name): [string, string][] => {
    const scheme = securitySchemes[name] ?? {};
    const { apiKeySecurityScheme: key, httpAuthSecurityScheme: http } = scheme;
    if (key) return key.location === "header" && /^[\w-]+$/.test(key.name) ? [[key.name, value]] : [];
    if (http?.scheme.toLowerCase() === "basic") return [["authorization", `Basic ${btoa(`errand-check:${value}`)}`]];
    const bearer = http || scheme.oauth2SecurityScheme || scheme.openIdConnectSecurityScheme;
    return bearer ? [["authorization", `Bearer ${value}`]] : [];
  });
  return Object.fromEntries(headers);
}

/** Whether the caller got past authentication, which is so if the agent looked for the task. */
function admitted({ error }: Outcome<unknown>): boolean {
  return error === undefined || error.code === "TASK_NOT_FOUND";
}

/** Whether the agent demands what its card declares, and no more. */
export async function probeAuth({ client, discovery: { card } }: ProbeContext): Promise<Verdict> {
  const required = requiresAuth(card);
  const anonymous = await client.attempt("GetTask", unknownTask(), { credentials: {} });
  const { error, wire } = anonymous;
  const notEnforced = (message: string): Fault[] => [
    { rule: "auth-not-enforced", message, fix: "Verify credentials before anything else, or stop declaring them." },
  ];

  if (admitted(anonymous)) {
    if (client.settings.tls?.cert) return { skipped: CERTIFICATE_ALWAYS_SENT };
    return required ? notEnforced("The card requires credentials, but a request with none was served.") : [];
  }
  if (!isRefusal(error)) {
    if (error && blocksProbe(error)) throw error;
    return { skipped: `a request with no credentials got ${error?.code}, which neither admits nor refuses it` };
  }

  if (!required) {
    const hasSchemes = Object.keys(card.securitySchemes ?? {}).length > 0;
    const message = "A request with no credentials was refused, but the card requires none.";
    const fix = hasSchemes
      ? "Name the scheme in the card's security requirements."
      : "Declare the scheme in securitySchemes, and name it in the card's security requirements.";
    return [{ rule: "auth-undeclared", message, fix, severity: hasSchemes ? "warning" : "error" }];
  }
  const credentials = invalidCredentials(card);
  if (
    Object.keys(credentials).length > 0 &&
    admitted(await client.attempt("GetTask", unknownTask(), { credentials }))
  ) {
    return notEnforced("A request with a made-up credential was served.");
  }
  // An API key has no WWW-Authenticate challenge.
  if (wire.status === 401 && "authorization" in credentials && !wire.headers["www-authenticate"]) {
    const fix = 'Name the scheme, as in "WWW-Authenticate: Bearer".';
    return [{ rule: "auth-challenge", message: "The 401 response has no WWW-Authenticate header.", fix }];
  }
  return [];
}
