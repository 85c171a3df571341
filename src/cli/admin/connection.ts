/** Calls the operator API of a running server. */

import { isWebUrl } from "../../net/origins.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { secretFault } from "../../protocol/options.ts";
import { loadEnvFile } from "../env-file.ts";
import type { AdminFlags } from "./flags.ts";

const TIMEOUT_MS = 120_000;

/** With a `body` it is a POST. */
export type CallApi = <Answer>(path: string, body?: object) => Promise<Answer>;

export async function connect({ url, operator, envFile }: AdminFlags): Promise<CallApi> {
  await loadEnvFile(envFile);
  const base = baseOf(url ?? process.env.ERRAND_ADMIN_URL);
  const token = process.env.ERRAND_ADMIN_TOKEN?.trim();
  const fault = token ? secretFault(token) : "is not set";
  if (fault)
    throw invalidOptions(
      `ERRAND_ADMIN_TOKEN ${fault}. Set it to the server's admin token, or to your access token for its console.`,
    );
  const headers = {
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    ...(operator && { "errand-operator": encodeURIComponent(operator) }),
  };
  return async <Answer>(path: string, body?: object): Promise<Answer> => {
    const response = await fetch(`${base}/api/${path}`, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => {
      throw new ErrandError("UNREACHABLE", `${base} does not answer. Check that the server runs with --console-port.`);
    });
    const answer = (await response.json().catch(() => undefined)) as { error?: Partial<ErrandError> } | undefined;
    if (response.ok && answer) return answer as Answer;
    const { code, message } = answer?.error ?? {};
    if (code === "UNAUTHENTICATED")
      throw new ErrandError(code, `${base} refuses the token in ERRAND_ADMIN_TOKEN. ${message ?? ""}`.trim());
    if (code === "INVALID_PARAMS" && message) throw invalidOptions(message);
    if (typeof code === "string" && message) throw new ErrandError(code, message);
    if (response.status >= 502) throw new ErrandError("UNREACHABLE", `${base} answered with HTTP ${response.status}.`);
    throw new ErrandError(
      "NOT_A_CONSOLE",
      `${base} answered with HTTP ${response.status}, and not as an operator API. Name the console port, not the agents'.`,
    );
  };
}

function baseOf(given: string | undefined): string {
  const example = "such as http://127.0.0.1:9996";
  if (!given) throw invalidOptions(`Name the console's address with --url or ERRAND_ADMIN_URL, ${example}.`);
  if (!isWebUrl(given)) throw invalidOptions(`The console's address must be an http or https URL, ${example}.`);
  const { origin, pathname } = new URL(given);
  return origin + pathname.replace(/\/+$/, "");
}
