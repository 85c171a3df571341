import { ArrowUp, Braces, Paperclip, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import type { Part } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { Button, IconButton, Problem } from "../components/basics.tsx";
import { FileButton, Form } from "../components/fields.tsx";
import { size } from "../components/format.ts";
import { attach, type Progress } from "../state/files.ts";
import type { Tab } from "../state/model.ts";
import { changeTab } from "../state/workspace.ts";

interface ComposerProps {
  tab: Tab;
  placeholder: string;
  /** Given while the message would be a correction: what to say about that. */
  correction?: string;
  disabled: boolean;
  /** Throws if the message cannot be sent. The message then stays in the box. */
  onSend(parts: Part[]): void;
}

export function Composer({ tab, placeholder, correction, disabled, onSend }: ComposerProps): ReactNode {
  const { id, message } = tab;
  const [files, setFiles] = useState<File[]>([]);
  const [asData, setAsData] = useState(false);
  const [progress, setProgress] = useState<Progress>();
  const uploading = useRef<AbortController>(undefined);
  useEffect(() => () => uploading.current?.abort(), []);
  const action = useAction();
  const isEmpty = message.trim() === "" && files.length === 0;

  const send = async (): Promise<void> => {
    const typed = message.trim() === "" ? [] : [asData ? dataPartOf(message) : { text: message }];
    uploading.current = new AbortController();
    const { signal } = uploading.current;
    const attached = await attach(tab, typed, files, setProgress, signal).finally(() => setProgress(undefined));
    onSend([...typed, ...attached]);
    changeTab(id, { message: "" });
    setFiles([]);
  };
  const submit = (): void => void (disabled || isEmpty || action.busy || action.run(send));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    submit();
  };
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
        <textarea
          aria-label="Message"
          rows={1}
          className={asData ? "mono" : undefined}
          placeholder={asData ? "JSON, to send as a data part" : placeholder}
          value={message}
          onChange={({ target }) => changeTab(id, { message: target.value })}
          onKeyDown={onKeyDown}
        />
        <div className="row">
          <FileButton
            multiple
            className="button quiet square"
            onFiles={(more) =>
              setFiles([...files.filter(({ name }) => !more.some((file) => file.name === name)), ...more])
            }
          >
            <Paperclip aria-hidden />
            <span className="unseen">Attach files</span>
          </FileButton>
          <IconButton
            icon={Braces}
            label="Send as a data part"
            aria-pressed={asData}
            onClick={() => setAsData(!asData)}
          />
          {files.map((file) => (
            <Button
              key={file.name}
              icon={X}
              aria-label={`Remove ${file.name}`}
              onClick={() => setFiles(files.filter((other) => other !== file))}
            >
              {file.name}
            </Button>
          ))}
          <span className="grow" />
          {correction && <small>{correction}</small>}
          <IconButton
            type="submit"
            look="primary"
            icon={ArrowUp}
            label={correction ? "Send correction" : "Send message"}
            disabled={disabled || isEmpty}
          />
        </div>
      </div>
    </Form>
  );
}

function dataPartOf(text: string): Part {
  try {
    return { data: JSON.parse(text) };
  } catch (error) {
    throw new Error(`A data part must be JSON: ${(error as Error).message}`);
  }
}
