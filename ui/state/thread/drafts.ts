/** What is typed or attached in a conversation, and not yet sent. */
import { del, get, set } from "idb-keyval";
import { z } from "zod";
import { create } from "zustand";
import { readParts } from "../../../src/protocol/content.ts";
import { tryParseJson } from "../../../src/protocol/json.ts";
import type { Part } from "../../../src/protocol/types.ts";
import { type Typed, withoutSecrets } from "../../forms/field.ts";
import type { Tab } from "../model.ts";
import { persisted } from "../saving/persisted.ts";
import { changeTab, tabById } from "../workspace.ts";

const MAX_ANSWER_DRAFTS = 100;

/** By question. A draft outlives its answer, because the agent may refuse that and ask again. */
export const useAnswerDrafts = persisted("answers", {
  schema: z.object({ at: z.number(), typed: z.record(z.string(), z.string()) }),
  scrub: ({ at, typed }, scrubber) => ({ at, typed: scrubber.json(withoutSecrets(typed)) }),
});

export function keepAnswerDraft(key: string, typed: Typed): void {
  useAnswerDrafts.set(key, { at: useAnswerDrafts.get(key)?.at ?? Date.now(), typed });
  const newestFirst = Object.entries(useAnswerDrafts.getState()).sort(([, a], [, b]) => b.at - a.at);
  for (const [old] of newestFirst.slice(MAX_ANSWER_DRAFTS)) useAnswerDrafts.set(old, undefined);
}

/** By tab. Text that is typed while the agent waits for a credential is kept here, and never reaches the disk. */
const useSecretTexts = persisted("credential drafts", { schema: z.string(), scrub: () => "", perWindow: true });

/** By tab. `correcting` is the task that the text was begun as a correction of. */
const useModes = persisted("composers", {
  schema: z.object({ asData: z.boolean(), correcting: z.string() }).partial(),
});

/** By tab. Files are too large for the workspace, so the browser's IndexedDB keeps them for a reload. */
const useAttachments = create<Record<string, File[]>>(() => ({}));
const NO_FILES: File[] = [];
const filesKey = (tabId: string): string => `attachments ${tabId}`;

export interface MessageDraft {
  text: string;
  isSecret: boolean;
  asData: boolean;
  correcting: string | undefined;
  files: File[];
}

function messageDraftOf(tabId: string): MessageDraft {
  const secret = useSecretTexts.get(tabId);
  const { asData = false, correcting } = useModes.get(tabId) ?? {};
  const files = useAttachments.getState()[tabId] ?? NO_FILES;
  return { text: secret || (tabById(tabId)?.message ?? ""), isSecret: Boolean(secret), asData, correcting, files };
}

export function useMessageDraft({ id }: Tab): MessageDraft {
  useSecretTexts((all) => all[id]);
  useModes((all) => all[id]);
  useAttachments((all) => all[id]);
  return messageDraftOf(id);
}

export function changeMessageDraft(tabId: string, change: Partial<MessageDraft>): void {
  const before = messageDraftOf(tabId);
  const { text, isSecret, asData, correcting, files } = { ...before, ...change };
  if (isSecret || before.isSecret) useSecretTexts.set(tabId, (isSecret && text) || undefined);
  changeTab(tabId, { message: isSecret ? "" : text });
  if (asData !== before.asData || correcting !== before.correcting)
    useModes.set(tabId, asData || correcting ? { asData, correcting } : undefined);
  if (files === before.files) return;
  useAttachments.setState({ [tabId]: files });
  // If the browser has no room, the files stay attached until a reload.
  (files.length > 0 ? set(filesKey(tabId), files) : del(filesKey(tabId))).catch(() => {});
}

/** Empties the composer, unless something else was typed meanwhile. */
export function clearIfStill(tabId: string, { text }: Pick<MessageDraft, "text">): void {
  const now = messageDraftOf(tabId);
  changeMessageDraft(
    tabId,
    now.text === text ? { text: "", correcting: undefined, files: NO_FILES } : { files: NO_FILES },
  );
}

/** Puts back a message that did not arrive. If the composer is in use, the message is only in its thread. */
export function restoreIfEmpty(tabId: string, draft: MessageDraft): void {
  const { text, files } = messageDraftOf(tabId);
  if (text === "" && files.length === 0) changeMessageDraft(tabId, draft);
}

/** Empties the composer if it holds just these parts, which are being sent again from the thread. */
export function clearIfHolds(tabId: string, parts: readonly Part[]): void {
  const { text, files, asData } = messageDraftOf(tabId);
  const sent = readParts(parts);
  const hasText = asData ? JSON.stringify(tryParseJson(text)) === JSON.stringify(sent.data) : text === sent.text;
  const hasFiles = files.every(({ name }) => sent.files.some(({ filename }) => filename === name));
  if (hasText && hasFiles) clearIfStill(tabId, { text });
}

/** Brings back the files that were attached before a reload. */
export async function loadAttachments(tabId: string): Promise<void> {
  const files = await get<File[]>(filesKey(tabId)).catch(() => undefined);
  if (files) useAttachments.setState((all) => ({ [tabId]: all[tabId] ?? files }));
}
