import type { Client } from "../../client/client.ts";
import { connect } from "../../client/node.ts";
import type { ConnectOptions } from "../../client/options.ts";
import type { AbortScope } from "../../client/timing.ts";
import type { WireEvent } from "../../client/wire-event.ts";
import { ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { isFileOf } from "../../protocol/files.ts";
import type { Part } from "../../protocol/types.ts";
import { authAdvice } from "../auth/advice.ts";
import { connectOptions } from "../connect-options.ts";
import { EXIT, exitCodeOfError } from "../exit-codes.ts";
import { Interrupted, onStopSignal, type StopSignal, timeLimit } from "../stopping.ts";
import { Advice } from "./advice.ts";
import type { FollowFlags } from "./flags.ts";
import { Screen } from "./screen.ts";

/** One piece of work that the user waits for. */
export interface Attempt {
  /** Aborts at --timeout, at Ctrl-C, and when nobody reads stdout any more. */
  signal: AbortSignal;
  /** Advice to print after the error, if the work fails. */
  advise?: (error: ErrandError) => string[];
}

/** One command's connection to one agent. */
export class Session {
  readonly flags: FollowFlags;
  readonly screen: Screen;
  readonly advice: Advice;
  /** Whether the process has received a stop signal. */
  signaled = false;
  readonly #agent: string;
  #client: Client | undefined;
  #options: ConnectOptions = {};
  #stop: AbortScope | undefined;

  constructor(agent: string, flags: FollowFlags) {
    if (flags.stream && flags.output === "json") {
      throw invalidOptions("-o json is one document, so it cannot --stream. Use -o jsonl.");
    }
    this.#agent = agent;
    this.flags = flags;
    this.screen = new Screen(flags);
    this.advice = new Advice(agent, flags);
    this.screen.closed.addEventListener("abort", () => {
      // With --save, keep going: the files are still wanted.
      if (flags.save === undefined) this.#stop?.abort(this.screen.closed.reason);
    });
  }

  async connect(signal: AbortSignal): Promise<Client> {
    if (this.#client) return this.#client;
    const { screen } = this;
    const options = await connectOptions(this.#agent, this.flags, signal, (...lines) => screen.note(...lines));
    this.#options = options;
    const showRetry = (event: WireEvent): void => {
      const seconds = event.kind === "response" && event.status >= 400 && Number(event.headers["retry-after"]);
      if (seconds && this.#stop) screen.status(`retrying: the agent asks for a wait of ${seconds} s`);
      if (event.kind === "end" && event.error && this.#stop) screen.status(`retrying: ${event.error}`);
    };
    screen.status("connecting");
    this.#client = await connect(this.#agent, screen.hasStatusLine ? { ...options, onWire: showRetry } : options);
    screen.status("waiting");
    return this.#client;
  }

  /** Whether the part is a file in the agent's own store. */
  isStored(part: Part): boolean {
    return this.#client !== undefined && isFileOf(this.#client.card, part);
  }

  /** Aborts the current attempt. Returns whether there was one. */
  interrupt(signal: StopSignal): boolean {
    this.#stop?.abort(new Interrupted(signal));
    return this.#stop !== undefined;
  }

  /** Resolves to the work's exit code. If the work throws, prints the error and resolves to its exit code. */
  async attempt(work: (attempt: Attempt) => Promise<number>): Promise<number> {
    const stop = timeLimit(this.flags);
    const attempt: Attempt = { signal: stop.signal };
    const stopListening = onStopSignal((signal) => {
      this.signaled = this.interrupt(signal);
    });
    this.#stop = stop;
    try {
      return await work(attempt);
    } catch (thrown) {
      const error: unknown = stop.signal.aborted ? stop.signal.reason : thrown;
      if (this.screen.closed.aborted && error === this.screen.closed.reason) return EXIT.ok;
      if (!(error instanceof ErrandError)) throw error;
      const stopped = error instanceof Interrupted;
      this.screen.note(stopped ? error.message : `error: ${error.message}`, ...(attempt.advise?.(error) ?? []));
      if (error.code === "UNAUTHENTICATED") this.screen.note(...authAdvice(this.#client?.card, this.#options));
      return stopped ? error.exitCode : exitCodeOfError(error);
    } finally {
      this.#stop = undefined;
      stop.release();
      stopListening();
      this.screen.settle();
    }
  }

  /**
   * Resolves to `exitCode`, unless writing to stdout failed. A reader that closes the pipe early, such as `head`, is
   * not a failure.
   */
  async close(exitCode: number): Promise<number> {
    await this.#client?.close();
    await this.screen.flushed();
    const error: NodeJS.ErrnoException | undefined = this.screen.closed.reason;
    if (!error || error.code === "EPIPE" || error.code === "ECONNRESET") return exitCode;
    this.screen.note(`error: Cannot write to stdout: ${error.message}.`);
    return EXIT.error;
  }
}

/** For a command that does one thing. Resolves to its exit code. */
export async function inSession(
  agent: string,
  flags: FollowFlags,
  work: (session: Session, attempt: Attempt) => Promise<number>,
): Promise<number> {
  const session = new Session(agent, flags);
  return session.close(await session.attempt((attempt) => work(session, attempt)));
}
