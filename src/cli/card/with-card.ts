import { discover } from "../../client/discovery/discovery.ts";
import type { Discovery } from "../../client/discovery/types.ts";
import { nodePlatform } from "../../client/node/platform.ts";
import { A2AError } from "../../protocol/errors.ts";
import { authAdvice } from "../auth/advice.ts";
import type { ClientFlags } from "../client-flags.ts";
import { connectOptions } from "../connect-options.ts";
import { Interrupted, onStopSignal, timeLimit } from "../stopping.ts";

/**
 * Finds the card, runs `work` on it, and resolves to the exit code. --timeout and Ctrl-C abort the settings' signal and
 * then wait for `work`, so that it can clean up.
 */
export async function withCard(
  agent: string,
  flags: ClientFlags,
  work: (discovery: Discovery) => Promise<number>,
): Promise<number> {
  const abortScope = timeLimit(flags);
  let interrupted: Interrupted | undefined;
  const stopListening = onStopSignal((signal) => {
    interrupted = new Interrupted(signal);
    abortScope.abort();
  });
  let discovery: Discovery | undefined;
  try {
    discovery = await discover(nodePlatform, agent, await connectOptions(agent, flags, abortScope.signal));
    return await work(discovery);
  } catch (error) {
    if (interrupted) return interrupted.exitCode;
    if (!(discovery && error instanceof A2AError && error.code === "UNAUTHENTICATED")) throw error;
    throw new A2AError(error.code, [error.message, ...authAdvice(discovery.card, discovery.settings)].join("\n"));
  } finally {
    abortScope.release();
    stopListening();
    await discovery?.network.close();
  }
}
