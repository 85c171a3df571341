import type { JsonObject } from "../../protocol/json.ts";
import { compact } from "../../protocol/json.ts";
import type { Artifact } from "../../protocol/types.ts";
import type { Observations } from "../observations.ts";
import type { Transaction } from "../transaction.ts";

/** Adds a chunk. A chunk that only appends does not change the record, so its commit is cheap. */
export function addChunk(
  tx: Transaction,
  artifact: Artifact,
  { append, lastChunk }: { append: boolean; lastChunk: boolean },
  metadata?: JsonObject,
): void {
  const { id: taskId, contextId } = tx.current;
  const chunk = { taskId, contextId, artifact, append, lastChunk };
  if (metadata) tx.emit({ artifactUpdate: { ...chunk, metadata } }, undefined, true);
  else tx.emit({ artifactUpdate: chunk });
  if (append) return;
  tx.audit({ kind: "artifact-began", id: artifact.artifactId, name: artifact.name });
  if (lastChunk) tx.audit({ kind: "artifact-ended", id: artifact.artifactId });
  else markOpen(tx, artifact.artifactId, tx.task.seq);
}

/** The `seq` of an open artifact's first chunk. Uses `hasOwn`, because an agent may choose the id `__proto__`. */
export function openSince({ current: { openArtifacts } }: Transaction, artifactId: string): number | undefined {
  return Object.hasOwn(openArtifacts, artifactId) ? openArtifacts[artifactId] : undefined;
}

export function markOpen({ task }: Transaction, artifactId: string, since: number): void {
  task.openArtifacts = { ...task.openArtifacts, [artifactId]: since };
}

/** Marks the stream's last chunk. If that chunk is already committed, it adds an empty last chunk. */
export function closeArtifact(tx: Transaction, artifactId: string, metadata?: JsonObject): void {
  const latest = tx.events.at(-1)?.update.artifactUpdate;
  if (latest?.artifact.artifactId === artifactId && !metadata) latest.lastChunk = true;
  else addChunk(tx, compact({ artifactId, parts: [{ text: "" }], metadata }), { append: true, lastChunk: true });
  const last = tx.events.at(-1);
  if (last) last.since = openSince(tx, artifactId);
  const { [artifactId]: _, ...stillOpen } = tx.task.openArtifacts;
  tx.task.openArtifacts = stillOpen;
  // A relayed chunk keeps the child's `incomplete` flag.
  const incomplete = last?.update.artifactUpdate?.artifact.metadata?.incomplete === true || undefined;
  tx.audit({ kind: "artifact-ended", id: artifactId, incomplete });
}

/** Reports a finished artifact to the audit log, the server's log and the metrics. */
export function reportDelivered(tx: Transaction, delivered: Observations["delivered"]): void {
  const { artifactId: id, name, bytes, sha256 } = delivered;
  tx.observations.push({ kind: "delivered", artifactId: id, name, bytes, sha256 });
  tx.audit({ kind: "delivered", id, bytes, sha256 });
}
