import { Pencil, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { IconButton } from "../components/basics.tsx";
import { shorten } from "../components/format.ts";
import { placeOf, useDocument } from "../state/document.ts";
import type { Tab } from "../state/model.ts";
import { hasUnsavedChanges } from "../state/operation-draft.ts";
import { methodOf } from "../state/prepare.ts";
import { activate, changeTab, closeTab } from "../state/workspace.ts";

function defaultTitleOf({ title, card, draft }: Tab): string {
  return title || card?.card.name || (draft.endpoint ? methodOf(draft) : "New request");
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function selectAll(input: HTMLInputElement | null): void {
  input?.select();
}

export function OpenTab({ tab, isShown }: { tab: Tab; isShown: boolean }): ReactNode {
  // While it is being renamed: the name that Esc goes back to.
  const [renaming, setRenaming] = useState<{ from?: string }>();
  const button = useRef<HTMLButtonElement>(null);
  const wantsFocus = useRef(false);
  useEffect(() => {
    if (!renaming && wantsFocus.current) button.current?.focus();
    wantsFocus.current = false;
  }, [renaming]);
  const isUnsaved = useDocument(({ outline }) => placeOf(tab, outline) !== undefined) && hasUnsavedChanges(tab);
  const title = shorten(tab.name?.trim() || defaultTitleOf(tab), 60);
  const rename = (): void => setRenaming({ from: tab.name });
  return (
    <div className="open-tab" ref={isShown ? bringIntoView : undefined}>
      {renaming ? (
        <input
          ref={selectAll}
          aria-label="Tab name"
          placeholder={defaultTitleOf(tab)}
          value={tab.name ?? defaultTitleOf(tab)}
          onChange={({ target }) => changeTab(tab.id, { name: target.value })}
          onBlur={() => setRenaming(undefined)}
          onKeyDown={(event) => {
            if (!/^(Enter|Escape)$/.test(event.key) || event.nativeEvent.isComposing) return;
            event.preventDefault();
            if (event.key === "Escape") changeTab(tab.id, { name: renaming.from });
            wantsFocus.current = true;
            setRenaming(undefined);
          }}
        />
      ) : (
        <button
          ref={button}
          type="button"
          aria-current={isShown}
          onClick={() => activate(tab.id)}
          onDoubleClick={rename}
        >
          {title}
        </button>
      )}
      {isUnsaved && <span className="dot unsaved" role="img" aria-label="Unsaved changes" title="Unsaved changes" />}
      {isShown && <IconButton id="rename-tab" icon={Pencil} label="Rename the tab" onClick={rename} />}
      <IconButton icon={X} label={`Close ${title}`} onClick={() => closeTab(tab.id)} />
    </div>
  );
}
