/** Calls the handler. Its URL comes from the operator, so the outbound guard does not apply. */
import { Agent, request } from "undici";
import type { RequestContext } from "../../index.ts";
import { withTimeout } from "../../net/timeout.ts";
import { formatDuration } from "../../protocol/duration.ts";
import { A2AError } from "../../protocol/errors.ts";
import { compact } from "../../protocol/json.ts";
import {
  answerTooLarge,
  decodeAnswer,
  encodeRequest,
  type HandlerAnswer,
  type HandlerRequest,
  invalidAnswer,
  MAX_BODY_BYTES,
} from "./contract.ts";
import type { Settings } from "./options.ts";
import { Slots } from "./slots.ts";

const NOT_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

/**
 * A failure that a retry may fix. Its code is `UNAVAILABLE` only if the handler has certainly done nothing, because
 * clients retry that code automatically.
 */
export class TransientError extends A2AError {}

interface HandlerCall extends Pick<RequestContext, "caller" | "signal"> {
  idempotencyKey?: string;
}

export class Handler {
  readonly #settings: Settings;
  readonly #slots: Slots;
  readonly #dispatcher = new Agent({ maxResponseSize: MAX_BODY_BYTES, headersTimeout: 0, bodyTimeout: 0 });

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#slots = new Slots(settings.concurrency);
  }

  /** Whether a call would have to wait for a free slot. */
  get busy(): boolean {
    return this.#slots.full;
  }

  /** Throws an `A2AError` that a caller may read, or the reason of the call's signal. */
  async call(sent: HandlerRequest, call: HandlerCall): Promise<HandlerAnswer> {
    const body = encodeRequest(sent);
    const timeoutError = (ms: number): Error =>
      new TransientError("INTERNAL_ERROR", `The handler did not answer within ${formatDuration(ms)}.`);
    const post = (signal: AbortSignal): Promise<ArrayBuffer> => this.#post(body, { ...call, signal });
    const { callTimeout } = this.#settings;
    return decodeAnswer(
      await this.#slots.use(call.signal, () => withTimeout(callTimeout, call.signal, timeoutError, post)),
    );
  }

  async #post(body: string, { caller, signal, idempotencyKey }: HandlerCall): Promise<ArrayBuffer> {
    const { url, token } = this.#settings;
    const headers = compact({
      "content-type": "application/json",
      accept: "application/json",
      "accept-encoding": "identity",
      "user-agent": "Errand",
      authorization: token && `Bearer ${token}`,
      "errand-caller": new URLSearchParams({ tenant: caller.tenant, subject: caller.subject }).toString(),
      "idempotency-key": idempotencyKey,
    });
    try {
      const response = await request(url, { method: "POST", headers, body, signal, dispatcher: this.#dispatcher });
      if (response.statusCode < 300) return await response.body.arrayBuffer();
      response.body.on("error", () => {}).destroy();
      throw statusError(response.statusCode);
    } catch (error) {
      throw error instanceof A2AError || signal.aborted ? error : networkError(error as NodeJS.ErrnoException);
    }
  }
}

function statusError(status: number): A2AError {
  if (status < 400) return invalidAnswer(`is a redirect (HTTP ${status}), which is not followed`);
  const answered = `The handler answered HTTP ${status}.`;
  if (status === 429 || status === 503) return new TransientError("UNAVAILABLE", answered);
  if (status === 408 || status === 409 || status >= 500) return new TransientError("INTERNAL_ERROR", answered);
  const hint = status === 401 || status === 403 ? " The server's operator should check the handler's token." : "";
  return new A2AError("INTERNAL_ERROR", answered + hint);
}

/** The caller gets only the error code, because the message contains the handler's address. */
function networkError(cause: NodeJS.ErrnoException): A2AError {
  const code = cause.code ?? cause.name;
  if (code === "UND_ERR_RES_EXCEEDED_MAX_SIZE") return answerTooLarge();
  if (NOT_CONNECTED.test(code))
    return new TransientError("UNAVAILABLE", `The handler cannot be reached (${code}).`, { cause });
  return new TransientError("INTERNAL_ERROR", `The call to the handler broke off (${code}).`, { cause });
}
