import { isLoopback } from "../net/addresses.ts";
import type { PreparedAgent } from "../runtime/prepared-agent.ts";
import type { Logger } from "../telemetry/log.ts";
import { hasAuth } from "./auth/schemes.ts";
import type { Settings } from "./settings.ts";

/** Tells the operator of settings that work, but probably not as they meant. */
export function warnOfSettings(settings: Settings, agents: readonly PreparedAgent[], url: string, log: Logger): void {
  if (hasAuth(settings) || settings.role === "worker") return;
  if (!settings.allowAnonymous && !isLoopback(new URL(url).hostname)) {
    log.warn({ url }, "There is no auth: all who reach this URL are one caller, and see each other's tasks");
  }
  for (const { id: agent, definition, skills } of agents) {
    if (definition.extendedCard && !settings.allowAnonymous) {
      log.warn({ agent }, "There is no auth, so the extended card is off. Set a token, or allowAnonymous");
    }
    if (!settings.authorize && [...skills.values()].some(({ scopes }) => scopes.length > 0)) {
      log.warn({ agent }, "There is no auth, so nobody can use the skills that need scopes");
    }
  }
}
