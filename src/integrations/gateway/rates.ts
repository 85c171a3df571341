import { RateLimiterMemory, RateLimiterRes } from "rate-limiter-flexible";
import type { Caller } from "../../protocol/caller.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { quote } from "../../protocol/json.ts";
import { Refused } from "../../protocol/refused.ts";
import { rulesFor } from "./permissions.ts";
import type { GatewayFile, Rate } from "./schema.ts";

/** Each limiter counts for one rule alone. */
const KEY = "all";

/** Counts new messages against the rates of their caller, its tenant and the agents that they go to. */
export class Rates {
  readonly #file: GatewayFile;
  readonly #limiters = new Map<Rate, RateLimiterMemory>();

  constructor(file: GatewayFile) {
    this.#file = file;
  }

  /** A message that one rate refuses counts against none, or a caller over its own could use up the others'. */
  async count(caller: Caller, agents: readonly string[]): Promise<undefined> {
    const { own, tenant } = rulesFor(this.#file, caller);
    const rates: [who: string, rate: Rate | undefined][] = [
      ["You have", own?.rate],
      ["Your tenant has", tenant?.rate],
      ...agents.map((id): [string, Rate | undefined] => [`The agent ${quote(id)} has`, this.#file.agents[id]?.rate]),
    ];
    const counted: RateLimiterMemory[] = [];
    for (const [who, rate] of rates) {
      if (!rate) continue;
      const limiter = this.#limiterOf(rate);
      counted.push(limiter);
      await limiter.consume(KEY).catch(async (over: unknown) => {
        if (!(over instanceof RateLimiterRes)) throw over;
        await Promise.all(counted.map((one) => one.reward(KEY)));
        const message = `${who} reached the limit of ${rate.messages} message${rate.messages > 1 ? "s" : ""} in ${formatDuration(rate.per)}. Wait, and send it again.`;
        throw new Refused("RATE_LIMITED", message, { retryAfter: Math.max(over.msBeforeNext, 1) });
      });
    }
  }

  #limiterOf(rate: Rate): RateLimiterMemory {
    const limiter =
      this.#limiters.get(rate) ?? new RateLimiterMemory({ points: rate.messages, duration: rate.per / 1000 });
    this.#limiters.set(rate, limiter);
    return limiter;
  }
}
