/** The flags that `send`, `chat` and `task` have besides the connection flags. */
import { type Command, InvalidArgumentError, Option } from "commander";
import { type ClientFlags, durationFlag } from "../client-flags.ts";

export interface FollowFlags extends ClientFlags {
  poll?: boolean;
  stream?: boolean;
  save?: string;
}

export interface ChatFlags extends FollowFlags {
  taskId?: string;
  contextId?: string;
  skill?: string;
}

export interface SendFlags extends ChatFlags {
  file?: string[];
  data?: string[];
  part?: string[];
  questionId?: string;
  correct?: boolean;
  messageId?: string;
  async?: boolean;
  pushUrl?: string;
  pushToken?: string;
}

export interface GetFlags extends ClientFlags {
  historyLength?: number;
  save?: string;
}

export interface ListFlags extends ClientFlags {
  contextId?: string;
  status?: string;
  since?: string;
  pageSize?: number;
  pageToken?: string;
  all?: boolean;
  historyLength?: number;
  includeArtifacts?: boolean;
}

export interface WatchFlags extends FollowFlags {
  untilEnd?: boolean;
}

export interface CancelFlags extends ClientFlags {
  reason?: string;
}

/** Rejects an empty value. It is usually an unset shell variable, and must not be treated as an absent flag. */
export function nonEmpty(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  return text;
}

export function saveOption(): Option {
  return new Option("--save <dir>", "write the artifacts to files in this folder").argParser(nonEmpty);
}

export function streamOption(): Option {
  return new Option("--stream", "print text as it comes, as on a terminal");
}

export function addFollowFlags(command: Command): Command {
  return command
    .option("--poll", "poll, even though the agent streams")
    .option(
      "--patience <duration>",
      "how long to wait for an agent that went away (default 5m)",
      durationFlag("--patience"),
    );
}
