/** What delegation stores in a child's row and in its parent's record. */

import type { DelegationEntry } from "../../engine/records/audit.ts";
import type { Child } from "../../engine/records/child.ts";
import type { EarlierChild } from "../../engine/records/journal.ts";
import type { Cost } from "../../protocol/delegation.ts";
import type { JsonObject } from "../../protocol/json.ts";
import type { Message, Part } from "../../protocol/types.ts";

declare module "../../engine/records/child.ts" {
  interface Child {
    /** An agent id if the child is `local`. Otherwise a name in the registry, or a URL. */
    target: string;
    /** The first message. It is kept until the child's task id is known. */
    request?: Pick<Message, "parts" | "metadata" | "extensions" | "referenceTaskIds"> & {
      skill?: string;
      acceptedOutputModes?: string[];
      requestMetadata?: JsonObject;
    };
    contextId?: string;
    /** By file id: the link that the child gave for its upload. */
    uploads?: Record<string, string>;
    /** The extension URIs to ask for, in addition to those in the registry. */
    extensions?: string[];
    /** The origin at which the chain's first request reached this server, if the server does not know its own address. */
    requestOrigin?: string;
    /** An agent that is unreachable until this time is given up. Once the child exists, only the deadline counts. */
    patientUntil: number;
    budget?: Cost;
    /** The total that the child has reported. */
    cost: Cost;
    relay: { progress: boolean; artifacts: boolean };
    /** The ids of its relayed artifacts, the id of its last relayed progress, and the bytes of all its progress. */
    relayed: { artifacts: string[]; progressId?: string; progressBytes: number };
    /** The child's questions go to `onInput` first. `putToCode` counts how many have. */
    asksCode: boolean;
    putToCode?: number;
    /** A first message that may have arrived is sent again only to an agent that recognises a retry. */
    sendsOnce?: true;
    /** When the first message was sent, if it may have arrived. */
    sentAt?: number;
    /** With `mayResend`, a new child replaces the earlier one if that cannot be resumed. */
    resumes?: EarlierChild & { byOperator?: true; mayResend?: true };
    /** How the parent's code had answered the earlier child's open question. With no `parts`, it passed the question up. */
    prepared?: { source?: ChildQuestion["source"]; asked: Part[]; parts?: Part[] };
    /** The SHA-256 of the token in the child's callback URL, or `false` if the child will not push. */
    callback?: string | false;
    /** The child is to be canceled. */
    closing?: { since: number; reason: string; by?: string };
    /** How the child ended, or "none" if there never was one, "unread" if it is too large to read, or "lost". */
    closed?: string;
  }
}

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** Since when this task has had a change that its parent in this store must be notified of. */
    notifyParentAt?: number;
    /** The artifact ids of a child that a stand-in gave up. They are discarded when it forwards again. */
    staleArtifacts?: readonly string[];
  }
}

declare module "../../engine/observations.ts" {
  interface Observations {
    childClosed: { child: Child };
  }
}

/** The agent's name for display. It omits a URL's path and query, which may hold a key. */
export function agentOf({ local, target, agentName }: Pick<Child, "local" | "target" | "agentName">): string {
  if (local) return target;
  return agentName ?? ((URL.canParse(target) && new URL(target).host) || target);
}

export function delegationEntry(kind: DelegationEntry["kind"], child: Child): DelegationEntry {
  const { id, name, local, taskId: childId, closed: outcome } = child;
  const contextId = local && child.contextId !== id ? child.contextId : undefined;
  const cost = Object.keys(child.cost).length > 0 ? { ...child.cost } : undefined;
  return { kind, id, name, agent: agentOf(child), local, childId, contextId, outcome, cost };
}
