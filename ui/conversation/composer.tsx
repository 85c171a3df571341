import { ArrowUp, Braces, Paperclip, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { declines, questionsOf } from "../../src/protocol/questions.ts";
import { isInterrupted } from "../../src/protocol/states.ts";
import { takesCorrections } from "../../src/protocol/steering.ts";
import type { Part } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { Button, IconButton, Problem } from "../components/basics.tsx";
import { FileButton, Form } from "../components/fields.tsx";
import { size } from "../components/format.ts";
import { dataPartOf } from "../content/data-part.ts";
import { GrowingText } from "../forms/growing-text.tsx";
import { Agent } from "../state/agent.ts";
import type { Conversation } from "../state/conversation.ts";
import { attach, type Progress } from "../state/files.ts";
import type { Tab } from "../state/model.ts";
import {
  changeMessageDraft,
  clearIfStill,
  loadAttachments,
  type MessageDraft,
  restoreIfEmpty,
  useMessageDraft,
} from "../state/thread/drafts.ts";

export function Composer({ tab, conversation }: { tab: Tab; conversation: Conversation }): ReactNode {
  const draft = useMessageDraft(tab);
  const { text, asData, files } = draft;
  const change = (fields: Partial<MessageDraft>): void => changeMessageDraft(tab.id, fields);
  const [progress, setProgress] = useState<Progress>();
  const uploading = useRef<AbortController>(undefined);
  useEffect(() => {
    void loadAttachments(tab.id);
    return () => uploading.current?.abort();
  }, [tab.id]);
  const action = useAction();

  const { openTask, isWorking, activity } = conversation;
  const [question] = openTask && isInterrupted(openTask.status.state) ? questionsOf(openTask.status) : [];
  const wantsCredential = openTask?.status.state === "TASK_STATE_AUTH_REQUIRED" || question?.kind === "auth";
  const isSecret = wantsCredential || draft.isSecret;
  const isSteering = isWorking && tab.card !== undefined && takesCorrections(tab.card.card);
  // Words that were begun as a correction stay one, even if a question comes meanwhile.
  const corrects = !draft.isSecret && (isSteering || (openTask !== undefined && draft.correcting === openTask.id));
  const correcting = corrects && text !== "" ? openTask?.id : undefined;
  useEffect(() => {
    if (isSteering && correcting !== draft.correcting) changeMessageDraft(tab.id, { correcting });
  }, [tab.id, isSteering, correcting, draft.correcting]);
  const asked = question && (question.id ?? JSON.stringify(question.parts));
  const typedFor = useRef<string>(undefined);
  const isDisabled = activity === "sending" || (text.trim() === "" && files.length === 0);

  const send = async (): Promise<void> => {
    const typed = text.trim() === "" ? [] : [asData ? dataIn(text) : { text }];
    const isRefusal = files.length === 0 && typed.every(declines);
    if (!corrects && question?.link && !isRefusal)
      throw new Error("Not sent: a message is stored with the task. Give the credential at the link, or answer no.");
    if (draft.isSecret && !wantsCredential)
      throw new Error(
        "Not sent: this was typed as a credential, and the agent no longer asks for one. Empty the box first.",
      );
    if (!corrects && typedFor.current !== undefined && typedFor.current !== asked) {
      typedFor.current = undefined;
      throw new Error(
        "Not sent: the question that you were answering has gone. To send this all the same, send it again.",
      );
    }
    // This throws if the URL or a variable is missing.
    void new Agent(tab).target;
    uploading.current = new AbortController();
    const { signal } = uploading.current;
    const parts = [
      ...typed,
      ...(await attach(tab, typed, files, setProgress, signal).finally(() => setProgress(undefined))),
    ];
    clearIfStill(tab.id, draft);
    typedFor.current = undefined;
    if (corrects) return void conversation.correct(parts);
    const secrets = isSecret && !isRefusal ? [text] : [];
    void conversation
      .say(parts, { questionId: question?.id, secrets })
      .then((hasArrived) => hasArrived || restoreIfEmpty(tab.id, { ...draft, isSecret }));
  };
  const type = (next: string, isNew: boolean): void => {
    if (isNew || text === "") typedFor.current = asked;
    change({
      text: next,
      isSecret: (isNew ? wantsCredential : isSecret) && !corrects,
      correcting: corrects && next !== "" ? openTask?.id : undefined,
    });
  };
  const submit = (): void => void (isDisabled || action.busy || action.run(send));
  const placeholder = question ? "Your answer" : corrects ? "Correct the agent while it works" : "Message the agent";
  const note = corrects
    ? `Sends a correction${question ? ". To answer, empty the box first." : ""}`
    : isSecret && "Taken as a credential, and not saved";
  return (
    <Form className="composer" onSubmit={submit}>
      <Problem error={action.error} />
      {progress && (
        <div className="row upload">
          <small>Uploading {progress.name}</small>
          <progress className="grow" aria-label={`Upload of ${progress.name}`} value={progress.done} />
          <small>
            {Math.floor(progress.done * 100)}% of {size(progress.size)}
          </small>
          <Button
            look="quiet"
            onClick={() => uploading.current?.abort(new Error("The upload was canceled, and nothing was sent."))}
          >
            Cancel upload
          </Button>
        </div>
      )}
      <div className="composer-box" inert={progress !== undefined}>
        <GrowingText
          aria-label="Message"
          className={asData ? "mono" : undefined}
          placeholder={asData ? "JSON, to send as a data part" : placeholder}
          spellCheck={!isSecret}
          value={text}
          onChange={type}
        />
        <div className="row">
          <FileButton
            multiple
            className="button quiet square"
            onFiles={(more) =>
              change({ files: [...files.filter(({ name }) => !more.some((file) => file.name === name)), ...more] })
            }
          >
            <Paperclip aria-hidden />
            <span className="unseen">Attach files</span>
          </FileButton>
          <IconButton
            icon={Braces}
            label="Send as a data part"
            aria-pressed={asData}
            onClick={() => change({ asData: !asData })}
          />
          {files.map((file) => (
            <Button
              key={file.name}
              icon={X}
              aria-label={`Remove ${file.name}`}
              onClick={() => change({ files: files.filter((other) => other !== file) })}
            >
              {file.name}
            </Button>
          ))}
          <span className="grow" />
          {note && <small>{note}</small>}
          <IconButton
            type="submit"
            look="primary"
            icon={ArrowUp}
            label={corrects ? "Send correction" : "Send message"}
            disabled={isDisabled}
          />
        </div>
      </div>
    </Form>
  );
}

function dataIn(text: string): Part {
  try {
    return dataPartOf(text);
  } catch (error) {
    throw new Error(`A data part must be JSON: ${(error as Error).message}`);
  }
}
