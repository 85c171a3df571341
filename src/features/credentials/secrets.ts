/** A task's credentials are secrets in the vault. Its record has only their names, and they are deleted when it ends. */
import { MASK } from "../../engine/run/redactor.ts";
import type { Transaction } from "../../engine/transaction.ts";
import type { Seal, Sealed } from "../../engine/transitions/answers.ts";
import { compact } from "../../protocol/json.ts";
import { deleteSecret } from "../../store/secrets.ts";
import type { Vault } from "../../store/vault.ts";

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    credentials?: readonly string[];
  }
}

export function keepCredential(tx: Transaction, vault: Vault, name: string, value: string): void {
  const { features } = tx.task;
  features.credentials = [...(features.credentials ?? []), name];
  vault.put(tx, name, value);
}

/** Deletes the credential in this transaction. */
export function dropCredential(tx: Transaction, name: string | undefined): void {
  if (name !== undefined) tx.observations.push({ kind: "secretReleased", name });
}

export function deleteReleased(tx: Transaction): void {
  const { features, finishedAt } = tx.current;
  if (!features.credentials) return;
  const isReleased = (name: string): boolean =>
    finishedAt !== undefined || tx.observations.some((one) => one.kind === "secretReleased" && one.name === name);
  const released = features.credentials.filter(isReleased);
  if (released.length === 0) return;
  const kept = features.credentials.filter((name) => !released.includes(name));
  tx.task.features.credentials = kept.length > 0 ? kept : undefined;
  for (const name of released) deleteSecret(tx, name);
}

/** Seals an answer to an executor or child that asked for a credential with no link, as it may be the credential. */
export function answerSealer(vault: Vault): Seal {
  return (tx, real) => {
    const { messageId, role, taskId, contextId } = real.message;
    const secret = `answer:${tx.task.version}`;
    keepCredential(tx, vault, secret, JSON.stringify(real));
    const message = compact({ messageId, role, taskId, contextId, parts: [{ text: MASK }] });
    return { message, request: { ...real.request, metadata: {} }, secret };
  };
}

/** Resolves to `undefined` if the secret has been dropped. */
export async function openAnswer(vault: Vault, taskId: string, secret: string): Promise<Sealed | undefined> {
  const stored = await vault.read(taskId, secret);
  return stored === undefined ? undefined : JSON.parse(stored);
}
