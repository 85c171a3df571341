/**
 * Generates code snippets for a call. It runs in a browser too. A credential always appears as the variable
 * `A2A_TOKEN`.
 */
import type { PublicCall } from "./credentials.ts";
import { BEARER, type CredentialSlot, planOf } from "./snippets/plan.ts";
import { pythonGrpc, pythonHttp } from "./snippets/python.ts";
import { curl, grpcurl } from "./snippets/shell.ts";
import { typescriptGrpc, typescriptHttp } from "./snippets/typescript.ts";

export interface Snippet {
  label: "curl" | "grpcurl" | "TypeScript" | "Python";
  code: string;
}

/**
 * The first snippet is curl, or grpcurl for gRPC. `headers` are more to send, by lower-case name. Throws an
 * `ErrandError` if the call has no valid target.
 */
export function snippets(
  call: PublicCall,
  credential: CredentialSlot | "none" = BEARER,
  headers: Record<string, string> = {},
): Snippet[] {
  const plan = planOf(call, credential === "none" ? undefined : credential, headers);
  const isGrpc = "authority" in plan;
  return [
    isGrpc ? { label: "grpcurl", code: grpcurl(plan) } : { label: "curl", code: curl(plan) },
    { label: "TypeScript", code: isGrpc ? typescriptGrpc(plan) : typescriptHttp(plan) },
    { label: "Python", code: isGrpc ? pythonGrpc(plan) : pythonHttp(plan) },
  ];
}
