import { type ReactNode, useEffect } from "react";
import { Facts } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { isInConsole } from "../console/route.ts";
import { liveOf } from "../state/live.ts";
import { type Tab, VIEWS } from "../state/model.ts";
import { undo } from "../state/undo.ts";
import { activate, changeTab, closeTab, openTab, tabById, useWorkspace } from "../state/workspace.ts";

const LISTED = [
  ["Ctrl Enter", "Send the request (⌘ on a Mac). With Shift, send it raw."],
  ["Ctrl Space", "Complete a field or a value in the body"],
  ["Ctrl F", "Search in a body or in the traffic"],
  ["Esc", "Leave the field, for the keys below"],
  ["N", "New request"],
  ["R", "Rename the tab"],
  ["Shift W", "Close the tab"],
  ["U", "Undo the last closing, deletion or replacement"],
  ["[ ]", "The tab before, or after"],
  ["1 2 3 4 5", "Request, Conversation, Tasks, Push, Agent Card"],
  ["/", "Go to the URL"],
  ["?", "This list"],
];

function step(by: number): void {
  const { tabs, activeId } = useWorkspace.getState();
  const next = tabs.at((tabs.findIndex(({ id }) => id === activeId) + by) % tabs.length);
  if (next) activate(next.id);
}

/** Shortcuts are single keys, because browsers reserve most combinations, and Alt types brackets on many keyboards. */
function commandFor(key: string, tab: Tab | undefined, onHelp: () => void): (() => void) | undefined {
  const view = VIEWS[Number(key) - 1];
  if (view && tab) return () => changeTab(tab.id, { view });
  const commands: Record<string, () => void> = {
    n: () => openTab(),
    W: () => tab && closeTab(tab.id),
    u: undo,
    r: () => document.getElementById("rename-tab")?.click(),
    "[": () => step(-1),
    "]": () => step(1),
    "/": () => document.getElementById("url")?.focus(),
    "?": onHelp,
  };
  return commands[key];
}

export function useShortcuts(onHelp: () => void): void {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (document.querySelector("dialog[open]")) return;
      const { key, target, ctrlKey, metaKey, shiftKey } = event;
      const tab = isInConsole(location.hash) ? undefined : tabById(useWorkspace.getState().activeId);
      const field =
        target instanceof HTMLElement && target.matches("input, textarea, select, [contenteditable=true]")
          ? target
          : undefined;
      if (key === "Escape" && !event.defaultPrevented) field?.blur();
      const isSend = key === "Enter" && (ctrlKey || metaKey) && tab?.view === "request";
      const isPlain = !field && !metaKey && (!ctrlKey || event.getModifierState("AltGraph"));
      const command = isSend
        ? () => liveOf(tab).send(tab, shiftKey)
        : isPlain
          ? commandFor(key, tab, onHelp)
          : undefined;
      if (!command) return;
      event.preventDefault();
      command();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [onHelp]);
}

export function ShortcutsDialog({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div className="shortcuts">
        <Facts
          of={LISTED.map(([keys = "", does = ""]) => [does, keys.split(" ").map((key) => <kbd key={key}>{key}</kbd>)])}
        />
      </div>
    </Dialog>
  );
}
