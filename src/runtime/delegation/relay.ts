/** A child's progress and artifacts, in its parent's stream. */
import { v5 as uuidFrom } from "uuid";
import { difference } from "../../client/following/reconcile.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { compact, type JsonObject } from "../../protocol/json.ts";
import type { Artifact, Part, StreamResponse, TaskStatus } from "../../protocol/types.ts";
import type { Hop } from "../../store/hop-records.ts";
import { foldUpTo } from "../reader.ts";
import { bytesOf } from "../recordable.ts";
import { scanned } from "../scan.ts";
import type { Line } from "./line.ts";
import { tooMuch } from "./size.ts";
import { asWorded } from "./stand-in.ts";

/** A relay waits for the disk when it is this many chunks ahead of it. */
const WINDOW = 256;
/** Each is named in the parent's record until the child has ended. */
const MOST_ARTIFACTS = 1000;
const LONGEST_ID = 256;

export class Relay {
  readonly #line: Line;
  readonly #artifactIds: Set<string>;
  #chunks = 0;

  constructor(line: Line) {
    this.#line = line;
    this.#artifactIds = new Set(line.hop.relayed.artifacts);
  }

  async take({ task, statusUpdate, artifactUpdate }: StreamResponse): Promise<void> {
    const { relay } = this.#line.hop;
    if (relay.artifacts && task?.artifacts?.length)
      await this.#catchUp(task.artifacts, task.status.state === "TASK_STATE_COMPLETED");
    if (relay.artifacts && artifactUpdate) {
      const { artifact, append = false, lastChunk = false } = artifactUpdate;
      await this.#chunk(await this.#asOurs(artifact), append, lastChunk);
    }
    const status = (task ?? statusUpdate)?.status;
    if (relay.progress && status?.state === "TASK_STATE_WORKING") await this.#progress(status, statusUpdate?.metadata);
  }

  /** The parent's own log says what has been relayed, so a crash or a gap repeats nothing and loses nothing. */
  async #catchUp(artifacts: readonly Artifact[], whole: boolean): Promise<void> {
    const { env, task } = this.#line;
    const { fold } = await foldUpTo(env.ledger.store, task);
    for (const artifact of artifacts) {
      const ours = await this.#asOurs(artifact);
      const change = difference(fold.artifact(ours.artifactId), ours);
      // Of a snapshot's artifacts, one that broke off is known to have ended.
      const hasEnded = whole || ours.metadata?.incomplete === true;
      if (change) await this.#chunk(change.artifact, change.append, hasEnded);
    }
  }

  async #asOurs(artifact: Artifact): Promise<Artifact> {
    const { hop } = this.#line;
    const { artifactId, name, description, metadata, parts } = artifact;
    const ownId = uuidFrom(Buffer.from(artifactId), hop.id);
    if (hop.standIn) {
      const fits = artifactId.length <= LONGEST_ID;
      return { ...artifact, artifactId: fits ? artifactId : ownId, parts: await this.#scanned(parts) };
    }
    return compact({
      artifactId: ownId,
      name: `${hop.name}/${name ?? artifactId}`,
      description,
      metadata,
      parts: await this.#scanned(parts),
    });
  }

  async #chunk(artifact: Artifact, append: boolean, lastChunk: boolean): Promise<void> {
    const { env, task } = this.#line;
    const { artifactId, parts, metadata } = artifact;
    if (this.#artifactIds.add(artifactId).size > MOST_ARTIFACTS) {
      throw new ErrandError("LIMIT_EXCEEDED", `at most ${MOST_ARTIFACTS} artifacts of one child are relayed.`);
    }
    const bytes = bytesOf(artifact);
    if (task.artifactBytes + bytes > env.limits.artifactBytes) throw tooMuch(env, "artifactBytes");
    const written = this.#line.write((draft, hop) => {
      const known = hop.relayed.artifacts.includes(artifactId);
      if (!known) hop.relayed.artifacts.push(artifactId);
      draft.task.artifactBytes += bytes;
      const continues = append && known;
      draft.addChunk(continues ? compact({ artifactId, parts, metadata }) : artifact, {
        append: continues,
        lastChunk: false,
      });
      if (lastChunk) draft.closeArtifact(artifactId);
    });
    if (++this.#chunks % WINDOW === 0) await written;
  }

  async #progress({ message }: TaskStatus, eventMetadata: JsonObject | undefined): Promise<void> {
    const { env, hop: seen } = this.#line;
    const isNews = ({ relayed }: Hop): boolean =>
      relayed.progressId !== message?.messageId && relayed.progressBytes <= env.limits.delegateResultBytes;
    if (!message || !isNews(seen)) return;
    const parts = await this.#scanned(message.parts);
    await this.#line.write((draft, hop) => {
      // A question that is being shown must stay in the status.
      if (!isNews(hop) || draft.state !== "TASK_STATE_WORKING" || draft.task.held !== undefined) return;
      hop.relayed.progressId = message.messageId;
      hop.relayed.progressBytes += bytesOf(message);
      const wording = hop.standIn
        ? asWorded(message, eventMetadata)
        : { messageMetadata: { from: hop.agentName ?? hop.name } };
      draft.setStatus("TASK_STATE_WORKING", { ...wording, parts });
    });
  }

  #scanned(parts: Part[]): Promise<Part[]> {
    return scanned(this.#line.env, "outgoing", this.#line.owner, parts);
  }
}
