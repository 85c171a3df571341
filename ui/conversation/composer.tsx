import { ArrowUp, Braces, Paperclip, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useState } from "react";
import type { Part } from "../../src/protocol/types.ts";
import { useAction } from "../components/action.ts";
import { Button, IconButton, Problem } from "../components/basics.tsx";
import { FileButton, Form } from "../components/fields.tsx";
import type { Tab } from "../state/model.ts";
import { changeTab } from "../state/workspace.ts";

const MAX_ATTACHMENT_BYTES = 8 * 2 ** 20;

interface ComposerProps {
  tab: Tab;
  placeholder: string;
  /** Given while the message would be a correction: what to say about that. */
  correction?: string;
  disabled: boolean;
  /** Throws if the message cannot be sent. The message then stays in the box. */
  onSend(parts: Part[]): void;
}

export function Composer({
  tab: { id, message },
  placeholder,
  correction,
  disabled,
  onSend,
}: ComposerProps): ReactNode {
  const [files, setFiles] = useState<File[]>([]);
  const [asData, setAsData] = useState(false);
  const action = useAction();
  const isEmpty = message.trim() === "" && files.length === 0;

  const send = async (): Promise<void> => {
    if (files.reduce((sum, { size }) => sum + size, 0) > MAX_ATTACHMENT_BYTES)
      throw new Error("The files are over the limit of 8 MiB in all.");
    const typed = message.trim() === "" ? [] : [asData ? dataPartOf(message) : { text: message }];
    onSend([...typed, ...(await Promise.all(files.map(partOf)))]);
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
      <div className="composer-box">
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

function partOf(file: File): Promise<Part> {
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
