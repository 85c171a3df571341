import type { PreparedAgent } from "../agent/prepared-agent.ts";
import type { Logger } from "../telemetry/log.ts";
import { hasAuth } from "./auth/schemes.ts";
import type { Settings } from "./options-schema.ts";

/** Warns about settings that are valid but probably unintended. */
export function warnAboutSettings(settings: Settings, agents: readonly PreparedAgent[], log: Logger): void {
  if (settings.role === "worker") return;
  if (settings.operators && settings.consolePort === undefined)
    log.warn({}, "There is no console for the operators to sign in to. Set consolePort (--console-port)");
  if (hasAuth(settings)) return;
  for (const { id: agent, definition, skills } of agents) {
    if (definition.extendedCard && !settings.allowAnonymous) {
      log.warn({ agent }, "There is no auth, so the extended card is off. Set a token, or allowAnonymous");
    }
    if (definition.privateCard)
      log.warn({ agent }, "There is no auth, so anyone on this machine can read the private card. Set a token");
    if (!settings.authorize && [...skills.values()].some(({ scopes }) => scopes.length > 0)) {
      log.warn({ agent }, "There is no auth, so nobody can use the skills that need scopes");
    }
  }
}
