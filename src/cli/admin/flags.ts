import { compact } from "../../protocol/json.ts";

export interface AdminFlags {
  url?: string;
  operator?: string;
  json?: true;
  envFile?: string;
  limit?: string;
  yes?: true;
  all?: true;
  reason?: string;

  agent?: string;
  agentVersion?: string;
  state?: string;
  held?: true;
  notResumed?: true;
  cause?: string;
  caller?: string;
  tenant?: string;
  since?: string;
  until?: string;
  search?: string;
}

/** The filter in the operator API's form. */
export function filterOf(flags: AdminFlags): Record<string, string> {
  const { agent, agentVersion: version, state, cause, caller, tenant, since, until, search: id } = flags;
  const [held, resumed] = [flags.held && "true", flags.notResumed && "false"];
  const filter = { agent, version, state, held, resumed, cause, caller, tenant, since, until, id };
  return compact(filter) as Record<string, string>;
}
