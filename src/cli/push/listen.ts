import type { Client } from "../../client/client.ts";
import { openClient } from "../../client/discovery/discovery.ts";
import { maskUrl } from "../../client/tap.ts";
import { unlessAborted } from "../../client/timing.ts";
import { authority, isWildcard } from "../../net/addresses.ts";
import { readParts } from "../../protocol/content.ts";
import { A2AError, ErrandError, invalidOptions } from "../../protocol/errors.ts";
import { shorten } from "../../protocol/plain-text.ts";
import { printableLine } from "../../protocol/printable.ts";
import { describeStatus, renderParts } from "../../protocol/rendering.ts";
import type { Artifact, StreamResponse } from "../../protocol/types.ts";
import type { PushNotification, PushReceiverOptions } from "../../push/receiver/options.ts";
import { createPushReceiver, type PushReceiver } from "../../push/receiver/receiver.ts";
import { parseReceiverSettings } from "../../push/receiver/settings.ts";
import { listenHttp } from "../../server/http/node.ts";
import type { ErrorDescription, Logger } from "../../telemetry/log.ts";
import type { Screen } from "../calling/screen.ts";
import { EXIT } from "../exit-codes.ts";
import { withDiscovery } from "./discovered.ts";
import type { ListenFlags } from "./flags.ts";

const MAX_LINE_LENGTH = 200;

export function listen(agent: string, flags: ListenFlags): Promise<number> {
  const host = flags.host.replace(/^\[(.*)\]$/, "$1");
  if (flags.output === "json") {
    throw invalidOptions("-o json is one document, and listen has no end. Use -o jsonl.");
  }
  if (isWildcard(host) && flags.publicUrl === undefined) {
    throw invalidOptions(`No agent can call ${host}. Give the address that it will use as --public-url.`);
  }
  const urlAt = (port: number): string => flags.publicUrl ?? `http://${authority(host, port)}/`;

  return withDiscovery(agent, flags, async (discovery, screen, signal) => {
    const client = await openClient(discovery, async () => {});
    const options = { ...optionsFor(client, flags, screen), fetch: discovery.network.fetch };
    // Validate the options before opening the port. The receiver is created later, because its URL needs the port.
    const { trust, token } = parseReceiverSettings({ ...options, url: urlAt(flags.port) });
    let receiver: PushReceiver | undefined;
    const listener = await listenHttp((request, response) => receiver?.handler(request, response), {
      host,
      port: flags.port,
    });
    try {
      receiver = createPushReceiver({ ...options, url: urlAt(listener.port) });
      screen.note(
        `Listening on ${authority(host, listener.port)} for notifications to ${maskUrl(receiver.url)}`,
        trust ? `Each must be signed by ${printableLine(trust.issuer)}.` : "No signature is checked.",
        token ? "Each must carry the token." : "No token is checked. To require one, add --push-token.",
      );
      return await unlessAborted(new Promise<never>(() => {}), signal);
    } catch (error) {
      // Ctrl-C is the normal way to stop a listener.
      if (error instanceof ErrandError && error.code === "INTERRUPTED") return EXIT.ok;
      throw error;
    } finally {
      await listener.close();
      await client.close();
    }
  });
}

function optionsFor(client: Client, flags: ListenFlags, screen: Screen): Omit<PushReceiverOptions, "url"> {
  const { pushIssuer: issuer, allowUnsigned, taskId: taskIds, pushToken } = flags;
  return {
    agent: client,
    issuer,
    allowUnsigned,
    token: pushToken?.trim() ?? false,
    log: loggerOn(screen),
    isExpected: (id) => taskIds?.includes(id) ?? mayRead(client, id),
    async onNotification({ taskId, event: pushed, contentOmitted, getTask }: PushNotification) {
      const event = flags.fetch ? { task: await getTask() } : pushed;
      const note = contentOmitted && !flags.fetch ? " (its content was left out: add --fetch)" : "";
      if (flags.output === "jsonl") screen.json(event);
      else
        screen.lines(
          ...describe(event).map((summary) =>
            printableLine(`${taskId} ${shorten(summary, MAX_LINE_LENGTH).trimEnd()}${note}`),
          ),
        );
      // Fail if stdout is closed. The agent keeps a notification that is not acknowledged, so it is not lost.
      await screen.flushed();
      screen.closed.throwIfAborted();
    },
  };
}

async function mayRead(client: Client, id: string): Promise<boolean> {
  try {
    await client.getTask({ id, historyLength: 0 });
    return true;
  } catch (error) {
    if (error instanceof A2AError && error.code === "TASK_NOT_FOUND") return false;
    throw error;
  }
}

function describe({ task, statusUpdate, artifactUpdate, message }: StreamResponse): string[] {
  const ofArtifact = ({ name, artifactId, parts }: Artifact): string => {
    const files = readParts(parts).files.map(({ filename = "file" }) => ` [${filename}]`);
    return `artifact ${name ?? artifactId}: ${renderParts(parts).trimEnd()}${files.join("")}`;
  };
  if (task) return [...(task.artifacts ?? []).map(ofArtifact), describeStatus(task.status)];
  if (statusUpdate) return [describeStatus(statusUpdate.status)];
  return [artifactUpdate ? ofArtifact(artifactUpdate.artifact) : `message: ${readParts(message?.parts ?? []).text}`];
}

function loggerOn(screen: Screen): Logger {
  const show = ({ outcome, error }: { outcome?: string; error?: ErrorDescription }, message: string): void =>
    screen.note(printableLine(`${outcome}: ${message} ${error?.message ?? ""}`).trimEnd());
  return { debug: show, info: show, warn: show, error: show };
}
