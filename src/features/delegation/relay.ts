/** Copies a child's progress and artifacts into its parent's stream. */

import { v5 as uuidFrom } from "uuid";
import { difference } from "../../client/following/reconcile.ts";
import { foldUpTo } from "../../engine/read/read-task.ts";
import { bytesOf } from "../../engine/recordable.ts";
import type { Child } from "../../engine/records/child.ts";
import { AFFECTS } from "../../engine/records/event.ts";
import { StreamMask } from "../../engine/run/stream-mask.ts";
import { scanned } from "../../engine/scan.ts";
import { addChunk, closeArtifact } from "../../engine/transitions/artifacts.ts";
import { setStatus } from "../../engine/transitions/status.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { compact, type JsonObject } from "../../protocol/json.ts";
import { withoutLinkSecrets } from "../../protocol/secret-links.ts";
import type { Artifact, Part, StreamResponse, TaskStatus } from "../../protocol/types.ts";
import { fromChild } from "./child-files.ts";
import type { Lease } from "./lease.ts";
import { overLimit } from "./size.ts";
import { asOwnStatus } from "./stand-in.ts";

/** A relay waits for its commit after this many chunks. */
const WINDOW_CHUNKS = 256;
/** Each artifact's id is stored in the child's row until the child has ended. */
const MAX_ARTIFACTS = 1000;
const MAX_ID_LENGTH = 256;

export class Relay {
  readonly #lease: Lease;
  readonly #artifactIds: Set<string>;
  /** One for each artifact. A sync attempt begins with a snapshot, from which they learn the text so far. */
  readonly #masks = new Map<string, StreamMask>();
  #chunks = 0;

  constructor(lease: Lease) {
    this.#lease = lease;
    this.#artifactIds = new Set(lease.child.relayed.artifacts);
  }

  async take({ task, statusUpdate, artifactUpdate }: StreamResponse): Promise<void> {
    const { relay } = this.#lease.child;
    if (relay.artifacts && task?.artifacts?.length)
      await this.#catchUp(task.artifacts, task.status.state === "TASK_STATE_COMPLETED");
    if (relay.artifacts && artifactUpdate) {
      const { artifact, append = false, lastChunk = false } = artifactUpdate;
      await this.#chunk(await this.#asParentArtifact(artifact, append), append, lastChunk);
    }
    const status = (task ?? statusUpdate)?.status;
    if (relay.progress && status?.state === "TASK_STATE_WORKING") await this.#progress(status, statusUpdate?.metadata);
  }

  /** Relays what the parent's events lack of these artifacts, so a crash or a gap repeats nothing and loses nothing. */
  async #catchUp(artifacts: readonly Artifact[], whole: boolean): Promise<void> {
    const { env, task } = this.#lease;
    const { fold } = await foldUpTo(env.tasks, task, undefined, AFFECTS.content);
    for (const artifact of artifacts) {
      const ours = await this.#asParentArtifact(artifact, false);
      const change = difference(fold.artifact(ours.artifactId), ours);
      // In a snapshot, an artifact marked incomplete is known to have ended.
      const hasEnded = whole || ours.metadata?.incomplete === true;
      if (change) await this.#chunk(change.artifact, change.append, hasEnded);
    }
  }

  async #asParentArtifact(artifact: Artifact, append: boolean): Promise<Artifact> {
    const { child } = this.#lease;
    const { artifactId, name, description, metadata, parts } = artifact;
    const ownId = uuidFrom(Buffer.from(artifactId), child.id);
    if (child.standIn) {
      const fits = artifactId.length <= MAX_ID_LENGTH;
      return { ...artifact, artifactId: fits ? artifactId : ownId, parts: await this.#scanned(parts) };
    }
    const mask = (append && this.#masks.get(ownId)) || new StreamMask();
    this.#masks.set(ownId, mask);
    return compact({
      artifactId: ownId,
      name: `${child.name}/${name ?? artifactId}`,
      description,
      metadata,
      parts: await this.#scanned(mask.mask(parts)),
    });
  }

  async #chunk(artifact: Artifact, append: boolean, lastChunk: boolean): Promise<void> {
    const { env, task } = this.#lease;
    const { artifactId, parts, metadata } = artifact;
    if (this.#artifactIds.add(artifactId).size > MAX_ARTIFACTS) {
      throw new ErrandError("LIMIT_EXCEEDED", `at most ${MAX_ARTIFACTS} artifacts of one child are relayed.`);
    }
    const bytes = bytesOf(artifact);
    if (task.artifactBytes + bytes > env.limits.artifactBytes) throw overLimit(env, "artifactBytes");
    const written = this.#lease.write((tx, child) => {
      const known = child.relayed.artifacts.includes(artifactId);
      if (!known) child.relayed.artifacts.push(artifactId);
      tx.task.artifactBytes += bytes;
      const continues = append && known;
      addChunk(tx, continues ? compact({ artifactId, parts, metadata }) : artifact, {
        append: continues,
        lastChunk: false,
      });
      if (lastChunk) closeArtifact(tx, artifactId);
    });
    if (++this.#chunks % WINDOW_CHUNKS === 0) await written;
  }

  async #progress({ message }: TaskStatus, eventMetadata: JsonObject | undefined): Promise<void> {
    const { env, child: seen } = this.#lease;
    const isWorthRelaying = ({ relayed }: Child): boolean =>
      relayed.progressId !== message?.messageId && relayed.progressBytes <= env.limits.delegateResultBytes;
    if (!message || !isWorthRelaying(seen)) return;
    const parts = await this.#scanned(message.parts);
    await this.#lease.write((tx, child) => {
      // A question that is being shown must stay in the status.
      if (!isWorthRelaying(child) || tx.state !== "TASK_STATE_WORKING" || tx.task.held !== undefined) return;
      child.relayed.progressId = message.messageId;
      child.relayed.progressBytes += bytesOf(message);
      const wording = child.standIn
        ? asOwnStatus(message, eventMetadata)
        : { messageMetadata: { from: child.agentName ?? child.name } };
      setStatus(tx, "TASK_STATE_WORKING", { ...wording, parts });
    });
  }

  async #scanned(given: Part[]): Promise<Part[]> {
    const { env, owner, child } = this.#lease;
    const parts = await fromChild(this.#lease, given);
    // The parent may have given the child an event's URL.
    return scanned(env, "outgoing", owner, child.standIn ? parts : withoutLinkSecrets(parts));
  }
}
