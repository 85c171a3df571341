import type { z } from "zod";
import { closedSkills } from "../agent/scopes.ts";
import { logWithReference } from "../engine/failures.ts";
import type { EventStream } from "../engine/read/follow.ts";
import type { Caller } from "../protocol/caller.ts";
import type { AgentCard } from "../protocol/card-types.ts";
import { DELEGATION_EXTENSION } from "../protocol/delegation.ts";
import { A2AError } from "../protocol/errors.ts";
import { isObject, quote } from "../protocol/json.ts";
import {
  type Binding,
  type Method,
  type RequestOf,
  type ResponseOf,
  requestedVersion,
  type Version,
} from "../protocol/methods.ts";
import { isSendable } from "../protocol/refused.ts";
import * as schemas from "../protocol/schemas.ts";
import * as v03 from "../protocol/v03/decode.ts";
import type { Call } from "../service/call.ts";
import { activeExtensions } from "../service/intake/admission.ts";
import { checkPushes } from "../service/push-configs.ts";
import type { Runtime } from "../service/runtime.ts";
import type { Logger } from "../telemetry/log.ts";
import type { Authenticator } from "./auth/authenticator.ts";
import type { AuthRequest } from "./auth/options.ts";
import { offersExtendedCard } from "./cards.ts";
import type { Directory } from "./directory.ts";
import type { Incoming } from "./incoming.ts";
import type { Settings } from "./options-schema.ts";
import type { Quotas } from "./quotas.ts";
import type { RequestIds, RequestTelemetry } from "./request-telemetry.ts";

/** Always in the shapes of 1.0. `extensions` are those that were asked for and are in use. */
export type Outgoing = { extensions: string[] } & (
  | { value: ResponseOf<Method>; stream?: undefined }
  | { stream: EventStream }
);

/** The eleven A2A operations. The bindings only translate to and from this class, so they behave the same. */
export class Service {
  readonly #runtime: Runtime;
  readonly #directory: Directory;
  readonly #settings: Settings;
  readonly #log: Logger;
  readonly #authenticator: Authenticator;
  readonly #quotas: Quotas;
  readonly #telemetry: RequestTelemetry;

  constructor(
    runtime: Runtime,
    directory: Directory,
    authenticator: Authenticator,
    quotas: Quotas,
    settings: Settings,
    log: Logger,
    telemetry: RequestTelemetry,
  ) {
    this.#telemetry = telemetry;
    this.#runtime = runtime;
    this.#directory = directory;
    this.#authenticator = authenticator;
    this.#quotas = quotas;
    this.#settings = settings;
    this.#log = log;
  }

  /** Identifies the caller, and counts the request. Call it before reading the body. */
  async admit(request: AuthRequest): Promise<Caller> {
    const caller = await this.#authenticator.identify(request);
    await this.#quotas.countRequest(caller);
    return caller;
  }

  /** The version that an `A2A-Version` value asks for, if it is served on this binding (§3.6). */
  negotiate(binding: Binding, header: string | undefined): Version {
    const served = this.#settings.a2aVersions.filter((version) => version === "1.0" || binding === "JSONRPC");
    const asked = requestedVersion(header);
    const version = served.find((one) => one === asked);
    if (version) return version;
    const problem = header?.trim()
      ? `A2A ${quote(asked)}`
      : "A request with no A2A-Version header means A2A 0.3, which";
    const message = `${problem} is not served on ${binding}. Send the header "A2A-Version: 1.0".`;
    throw new A2AError("VERSION_NOT_SUPPORTED", message, { metadata: { supportedVersions: served.join(", ") } });
  }

  handle(incoming: Incoming): Promise<Outgoing> {
    return this.#telemetry.around(incoming, (ids) => this.#dispatch(Object.assign({}, incoming, ids)));
  }

  async #dispatch(incoming: Incoming & RequestIds): Promise<Outgoing> {
    const runtime = this.#runtime;
    const { pushConfigs } = runtime;
    const versioned = incoming.version === "0.3" ? v03 : schemas;
    const send = versioned.sendMessageRequest;
    const counted = (open: () => Promise<EventStream>): Promise<EventStream> =>
      this.#quotas.countStream(incoming.caller, incoming.signal, () => this.#telemetry.stream(incoming.signal, open));
    switch (incoming.method) {
      case "SendMessage":
        return this.#operate(incoming, send, (call, request) => runtime.operations.send(call, request));
      case "SendStreamingMessage":
        return this.#operate(incoming, send, (call, request) =>
          counted(() => runtime.operations.stream(call, request)),
        );
      case "GetTask":
        return this.#operate(incoming, schemas.getTaskRequest, (call, request) =>
          runtime.operations.get(call, request),
        );
      case "ListTasks":
        return this.#operate(incoming, schemas.listTasksRequest, (call, request) =>
          runtime.operations.list(call, request),
        );
      case "CancelTask":
        return this.#operate(incoming, schemas.cancelTaskRequest, (call, request) =>
          runtime.operations.cancel(call, request),
        );
      case "SubscribeToTask":
        return this.#operate(incoming, schemas.subscribeToTaskRequest, (call, request) =>
          counted(() => runtime.operations.subscribe(call, request, incoming.lastEventId || undefined)),
        );
      case "GetExtendedAgentCard":
        return this.#operate(incoming, schemas.getExtendedAgentCardRequest, (call) =>
          this.#extendedCard(call, incoming),
        );
      case "CreateTaskPushNotificationConfig":
        return this.#operate(incoming, versioned.createPushConfigRequest, (call, config) =>
          pushConfigs.create(call, config),
        );
      case "GetTaskPushNotificationConfig":
        return this.#operate(incoming, versioned.pushConfigRequest, (call, request) => pushConfigs.get(call, request));
      case "ListTaskPushNotificationConfigs":
        return this.#operate(incoming, versioned.listPushConfigsRequest, (call, request) =>
          pushConfigs.list(call, request),
        );
      case "DeleteTaskPushNotificationConfig":
        return this.#operate(incoming, versioned.pushConfigRequest, (call, request) =>
          pushConfigs.delete(call, request),
        );
    }
  }

  /** The error to send to the caller. An unexpected error is logged, and the caller gets only its reference. */
  explain(error: unknown): A2AError {
    if (isSendable(error)) {
      this.#telemetry.refused(error);
      return error;
    }
    const reference = logWithReference(this.#log, this.#telemetry.fieldsOf(error), error, "A request failed");
    const message = `The server failed. Its operator can find the cause in the log under the reference ${reference}.`;
    return new A2AError("INTERNAL_ERROR", message, { metadata: { reference } });
  }

  async #extendedCard(call: Call, { address, version }: Incoming): Promise<AgentCard> {
    const { agent, caller } = call;
    if (!offersExtendedCard(agent, this.#settings)) {
      throw new A2AError(
        version === "0.3" ? "EXTENDED_AGENT_CARD_NOT_CONFIGURED" : "UNSUPPORTED_OPERATION",
        "This agent has no extended card. Its public card is all there is.",
      );
    }
    const granted = await this.#runtime.env.access.toAgent(call, "card", "GetExtendedAgentCard");
    return this.#directory.card(agent, address, granted ? [] : closedSkills(agent, caller));
  }

  async #operate<Request extends RequestOf<Method>>(
    incoming: Incoming & RequestIds,
    schema: z.ZodType<Request>,
    operate: (call: Call, request: Request) => Promise<ResponseOf<Method> | EventStream>,
  ): Promise<Outgoing> {
    // Checked before the parameters, because an unsupported operation is reported first (§3.3.4).
    if (incoming.method.includes("PushNotification"))
      checkPushes(this.#directory.resolve(incoming.address, tenantOf(incoming)));
    const request = schemas.parseRequest(schema, incoming.params, this.#settings.limits);
    if (incoming.refusal) throw incoming.refusal;
    const agent = this.#directory.resolve(incoming.address, request.tenant);
    const asked = incoming.extensions?.split(",").map((uri) => uri.trim()) ?? [];
    const { caller, version, signal, address, requestId, trace, memory } = incoming;
    const requestOrigin = this.#directory.requestOrigin(address);
    const result = await operate(
      { agent, caller, extensions: asked, version, requestOrigin, signal, requestId, trace, memory },
      request,
    );
    const extensions = [
      ...activeExtensions(agent, asked),
      ...asked.filter((uri) => uri === DELEGATION_EXTENSION).slice(0, 1),
    ];
    const { files, siteUrl } = this.#runtime.env;
    const site = (): string => siteUrl(requestOrigin);
    if (typeof result !== "function") return { extensions, value: await files.links.linked(result, site) };
    return { extensions, stream: async () => files.links.linked(await result(), site) };
  }
}

function tenantOf({ params }: Incoming): string | undefined {
  return (isObject(params) && typeof params.tenant === "string" && params.tenant) || undefined;
}
