import type { ComponentProps, KeyboardEvent, ReactNode } from "react";

interface GrowingTextProps extends Omit<ComponentProps<"textarea">, "onChange"> {
  /** `isNew` means that nothing is left of the earlier text. */
  onChange(value: string, isNew: boolean): void;
}

function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** A text box that keeps pasted line breaks, which an `input` drops. Enter submits its form, and Shift+Enter does not. */
export function GrowingText({ onChange, className = "", ...rest }: GrowingTextProps): ReactNode {
  return (
    <textarea
      rows={1}
      className={`growing ${className}`}
      onChange={({ target, nativeEvent }) => onChange(target.value, (nativeEvent as InputEvent).data === target.value)}
      onKeyDown={submitOnEnter}
      {...rest}
    />
  );
}
