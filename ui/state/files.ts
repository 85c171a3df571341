/** Attachments and stored files. Both travel through the local process. */
import { chooseUploads, jsonBytes } from "../../src/client/files/fit.ts";
import { withNewLinks } from "../../src/client/following/reconcile.ts";
import { ErrandError } from "../../src/protocol/errors.ts";
import { isFileOf, uploadsOf } from "../../src/protocol/files.ts";
import type { Part } from "../../src/protocol/types.ts";
import type { DownloadRequest, UploadRequest } from "../../src/workbench/api.ts";
import { size } from "../components/format.ts";
import type { AgentFiles } from "../content/stored-file.tsx";
import { Agent } from "./agent.ts";
import { api, postBlob } from "./api.ts";
import type { Tab } from "./model.ts";

const MAX_INLINE_BYTES = 8 * 2 ** 20;

export interface Progress {
  name: string;
  /** From 0 to 1. */
  done: number;
  size: number;
}

/** A message that was not sent, and is sent again, does not upload its files again. */
const uploaded = new WeakMap<File, { to: string; part: Part }>();

/** The parts for these files. Those that do not fit into one request beside the `typed` parts are uploaded. */
export async function attach(
  tab: Tab,
  typed: Part[],
  files: File[],
  onProgress: (progress: Progress) => void,
  signal: AbortSignal,
): Promise<Part[]> {
  const route = tab.card && uploadsOf(tab.card.card);
  const lengths = files.map((file) => Math.ceil(file.size / 3) * 4);
  const otherBytes = jsonBytes([typed, files.map(({ name, type }) => ({ filename: name, mediaType: type }))]);
  const large = route ? chooseUploads(lengths, otherBytes, Math.min(route.requestBytes, MAX_INLINE_BYTES)) : [];
  if (files.reduce((sum, file, at) => sum + (large.includes(at) ? 0 : file.size), 0) > MAX_INLINE_BYTES) {
    const why = tab.card ? "This agent takes no uploads." : "Fetch the Agent Card: the agent may take uploads.";
    throw new Error(`The files are over the limit of 8 MiB in all. ${why}`);
  }
  const tooLarge = route && files.find((file, at) => large.includes(at) && file.size > route.maxBytes);
  if (tooLarge) throw new Error(`${tooLarge.name} is over the agent's limit of ${size(route.maxBytes)}.`);
  const parts: Part[] = [];
  for (const [at, file] of files.entries()) {
    parts.push(await (large.includes(at) ? upload(tab, file, onProgress, signal) : rawPartOf(file)));
  }
  return parts;
}

async function upload(
  tab: Tab,
  file: File,
  onProgress: (progress: Progress) => void,
  signal: AbortSignal,
): Promise<Part> {
  const { endpoint, binding, caller } = new Agent(tab).target;
  const { name, type, size } = file;
  const card = tab.card?.json ?? {};
  const request: UploadRequest = {
    card,
    endpoint,
    binding,
    caller,
    filename: name,
    mediaType: type || undefined,
    size,
  };
  const head = JSON.stringify(request);
  const earlier = uploaded.get(file);
  if (earlier?.to === head) return earlier.part;
  const report = (done: number): void => onProgress({ name, done, size });
  report(0);
  const part = await postBlob<Part>("upload", new Blob([head, "\n", file]), report, signal);
  uploaded.set(file, { to: head, part });
  return part;
}

function rawPartOf(file: File): Promise<Part> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(reader.error);
    reader.onload = () =>
      resolve({
        raw: String(reader.result).replace(/^.*,/, ""),
        filename: file.name,
        mediaType: file.type || undefined,
      });
    reader.readAsDataURL(file);
  });
}

export function filesOf(tab: Tab): AgentFiles {
  return {
    has: (part) => tab.card !== undefined && isFileOf(tab.card.card, part),
    locate: (part, taskId) => locate(tab, part, taskId),
  };
}

/** If the link has expired, it reads the task for a new one. */
async function locate(tab: Tab, part: Part, taskId: string | undefined): Promise<string> {
  const prepare = (current: Part): Promise<{ ticket: string }> =>
    api("downloads", { card: tab.card?.json ?? {}, part: current } satisfies DownloadRequest);
  const { ticket } = await prepare(part).catch(async (error: unknown) => {
    if (!(error instanceof ErrandError && error.code === "PERMISSION_DENIED") || taskId === undefined) throw error;
    const { value: task } = await new Agent(tab).reply("GetTask", { id: taskId });
    return prepare(withNewLinks({ parts: [part] }, task).parts[0] ?? part);
  });
  return `/downloads/${ticket}`;
}
