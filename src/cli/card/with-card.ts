import { constants } from "node:os";
import { type Discovery, discover } from "../../client/discovery/discovery.ts";
import { nodePlatform } from "../../client/node/platform.ts";
import { Limit } from "../../client/timing.ts";
import { A2AError, TimeoutError } from "../../protocol/errors.ts";
import { authAdvice } from "../auth/advice.ts";
import { type ClientFlags, connectOptions } from "../client-flags.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;

/**
 * Finds the card and runs `work` on it, resolving to the exit code. --timeout and Ctrl-C abort the settings' signal and
 * wait for `work`, so that it can end what it has started.
 */
export async function withCard(
  agent: string,
  flags: ClientFlags,
  work: (discovery: Discovery) => Promise<number>,
): Promise<number> {
  const limit = new Limit().expireIn(flags.timeout, (after) => new TimeoutError(`Gave up after ${after} (--timeout).`));
  let stoppedBy: (typeof SIGNALS)[number] | undefined;
  const stop = (signal: (typeof SIGNALS)[number]): void => {
    stoppedBy = signal;
    limit.abort();
  };
  for (const signal of SIGNALS) process.once(signal, stop);
  process.stdout.on("error", ignoreClosedPipe);
  let discovery: Discovery | undefined;
  try {
    discovery = await discover(nodePlatform, agent, await connectOptions(agent, flags, limit.signal));
    return await work(discovery);
  } catch (error) {
    if (stoppedBy) return 128 + constants.signals[stoppedBy];
    if (!(discovery && error instanceof A2AError && error.code === "UNAUTHENTICATED")) throw error;
    throw new A2AError(error.code, [error.message, ...authAdvice(discovery.card, discovery.settings)].join("\n"));
  } finally {
    limit.release();
    for (const signal of SIGNALS) process.off(signal, stop);
    await discovery?.network.close();
  }
}

/** A reader that has had enough, such as `head`, is no failure. */
function ignoreClosedPipe(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE") throw error;
}
