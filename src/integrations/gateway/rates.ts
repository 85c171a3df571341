import type { RateLimit, Server } from "../../index.ts";
import type { Caller } from "../../protocol/caller.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { A2AError } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import { counted } from "../../protocol/plain-text.ts";
import { Refused } from "../../protocol/refused.ts";
import { rulesFor } from "./permissions.ts";
import type { GatewayFile, Rate } from "./schema.ts";

/** Counts new messages against the rates of their caller, its tenant and the agents that they go to. */
export class Rates {
  readonly #file: GatewayFile;
  readonly #server: () => Promise<Server>;

  /** `server` is a function because the first message may arrive before `serve` has resolved. */
  constructor(file: GatewayFile, server: () => Promise<Server>) {
    this.#file = file;
    this.#server = server;
  }

  /**
   * A message that one rate limit refuses counts against none. Otherwise a caller over its own limit could use up the
   * shared ones.
   */
  async count(caller: Caller, agents: readonly string[]): Promise<undefined> {
    const { own, tenant } = rulesFor(this.#file, caller);
    const rules = new Map<string, Rate & { who: string }>();
    const add = (who: string, rate: Rate | undefined, ...key: string[]): void => {
      if (rate) rules.set(JSON.stringify(["gateway", ...key]), { ...rate, who });
    };
    add("You have", own?.rate, "caller", caller.tenant, caller.subject);
    add("Your tenant has", tenant?.rate, "tenant", caller.tenant);
    for (const id of agents) add(`The agent ${quote(id)} has`, this.#file.agents[id]?.rate, "agent", id);
    if (rules.size === 0) return;

    const limits = [...rules].map(([key, { messages: max, per }]): RateLimit => ({ key, max, per }));
    const exceeded = await (await this.#server()).consumeRates(limits).catch((error: unknown) => {
      // Any error other than `Refused` would create a failed task, which a retry would then get too.
      throw error instanceof A2AError ? new Refused(error.code, error.message) : error;
    });
    const rule = exceeded && rules.get(exceeded.key);
    if (!rule) return;
    const { who, messages, per } = rule;
    const message = `${who} reached the limit of ${counted(messages, "message")} in ${formatDuration(per)}. Wait, and send it again.`;
    throw new Refused("RATE_LIMITED", message, { retryAfter: exceeded.retryAfter });
  }
}
