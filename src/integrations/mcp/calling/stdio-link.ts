/** A server that is a child process. */
import type { ChildProcess } from "node:child_process";
import { statSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { Client, ProtocolError } from "@modelcontextprotocol/client";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";
import { after, within } from "../../../net/timeout.ts";
import { quote } from "../../../protocol/json.ts";
import { ERRAND } from "../identity.ts";
import { type Link, MAX_MESSAGE_BYTES } from "./link.ts";
import type { StdioSettings } from "./options.ts";

const MAX_STDERR_LENGTH = 4096;
/**
 * The SDK closes the child's stdin, sends SIGTERM after 2 s and SIGKILL after 4 s, and then does not wait for the exit.
 */
const EXIT_TIMEOUT_MS = 5000;
/** How long to keep reading a server's output after it has exited. */
const OUTPUT_GRACE_MS = 200;

const running = new Set<ChildProcess>();

/** Kills the children when this process exits without an orderly shutdown, as it cannot wait for them then. */
function endAll(): void {
  for (const child of running) child.kill();
}

class Child extends StdioClientTransport {
  #ended: Promise<void> | undefined;

  override start(): Promise<void> {
    const started = super.start();
    const child = (this as unknown as { _process?: ChildProcess })._process;
    if (child?.pid === undefined) return started;
    if (running.size === 0) process.on("exit", endAll);
    running.add(child);
    child.once("exit", () => {
      running.delete(child);
      if (running.size === 0) process.off("exit", endAll);
      // The SDK waits for the pipes to close, but a subprocess that the server left behind may hold them open forever.
      const cut = after(OUTPUT_GRACE_MS, () => {
        for (const pipe of child.stdio) pipe?.destroy();
      });
      child.once("close", () => clearTimeout(cut));
    });
    this.#ended = new Promise((resolve) => child.once("close", () => resolve()));
    return started;
  }

  override async close(): Promise<void> {
    await within(EXIT_TIMEOUT_MS, Promise.all([super.close(), this.#ended]));
  }
}

export class StdioLink implements Link {
  readonly client = new Client(ERRAND);
  stderrTail = "";
  readonly #parameters: StdioServerParameters;
  #child: Child | undefined;
  #closed = false;

  constructor({ command, args, env, cwd }: StdioSettings) {
    this.#parameters = { command, args, env, cwd, stderr: "pipe", maxBufferSize: MAX_MESSAGE_BYTES };
  }

  /**
   * Tries the handshake of the revisions up to 2025 first, which nearly every server accepts. Some older servers exit
   * on the newer handshake, so trying that first would start a second process each time.
   */
  async open(): Promise<void> {
    const { command, cwd } = this.#parameters;
    if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new Error(`its cwd ${quote(cwd)} is not a folder`);
    try {
      await this.#start();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT")
        throw new Error(`the program ${quote(command)} was not found. Name it alone, with its arguments in args`);
      if (!(error instanceof ProtocolError)) throw error;
      await this.#child?.close();
      if (this.#closed) throw error;
      this.client.setVersionNegotiation({ mode: "auto" });
      await this.#start();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#child?.close();
  }

  #start(): Promise<void> {
    const decoder = new StringDecoder();
    this.#child = new Child(this.#parameters);
    this.#child.stderr?.on("data", (chunk: Buffer) => {
      const all = this.stderrTail + decoder.write(chunk);
      // Drop a word that was cut, because the end of a secret would not be recognised and masked.
      this.stderrTail = all.length > MAX_STDERR_LENGTH ? all.slice(-MAX_STDERR_LENGTH).replace(/^\S*/, "") : all;
    });
    return this.client.connect(this.#child);
  }
}
