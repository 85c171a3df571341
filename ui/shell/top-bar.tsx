import { Activity, Keyboard, Menu, Plus, SlidersHorizontal, X } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { IconButton } from "../components/basics.tsx";
import { shorten } from "../components/format.ts";
import { ThemeButton } from "../components/theme.tsx";
import { Waiting } from "../console/console.tsx";
import type { Tab } from "../state/model.ts";
import { methodOf } from "../state/prepare.ts";
import { useUpdates } from "../state/updates.ts";
import { activate, closeTab, openTab, useWorkspace } from "../state/workspace.ts";
import { EnvironmentSelect, EnvironmentsDialog } from "./environments.tsx";
import { ShortcutsDialog, useShortcuts } from "./shortcuts.tsx";

function titleOf({ title, card, draft }: Tab): string {
  return shorten(title || card?.card.name || (draft.endpoint ? methodOf(draft) : "New request"), 60);
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

interface TopBarProps {
  inConsole: boolean;
  menuIsOpen: boolean;
  onMenu(): void;
}

export function TopBar({ inConsole, menuIsOpen, onMenu }: TopBarProps): ReactNode {
  const { tabs, activeId, theme } = useWorkspace();
  const [dialog, setDialog] = useState<"environments" | "shortcuts">();
  useShortcuts(useCallback(() => setDialog("shortcuts"), []));
  const isServing = useUpdates(({ served }) => served !== undefined);
  const shownId = inConsole ? undefined : activeId;
  return (
    <header className="top-bar">
      <IconButton
        className="menu"
        icon={Menu}
        label="Sidebar"
        aria-expanded={menuIsOpen}
        aria-controls="sidebar"
        onClick={onMenu}
      />
      {isServing && (
        <a className="console-link" href="#/tasks" aria-current={inConsole}>
          <Activity aria-hidden />
          <span className="wording">Console</span>
          <Waiting />
        </a>
      )}
      <nav className="open-tabs" aria-label="Open tabs">
        {tabs.map((tab) => (
          <div key={tab.id} className="open-tab" ref={tab.id === activeId ? bringIntoView : undefined}>
            <button type="button" aria-current={tab.id === shownId} onClick={() => activate(tab.id)}>
              {titleOf(tab)}
            </button>
            <IconButton icon={X} label={`Close ${titleOf(tab)}`} onClick={() => closeTab(tab.id)} />
          </div>
        ))}
      </nav>
      <IconButton icon={Plus} label="Open a new request" onClick={() => openTab()} />
      <span className="grow" />
      <EnvironmentSelect />
      <IconButton icon={SlidersHorizontal} label="Edit environments" onClick={() => setDialog("environments")} />
      <ThemeButton theme={theme} onChange={(next) => useWorkspace.setState({ theme: next })} />
      <IconButton className="roomy" icon={Keyboard} label="Keyboard shortcuts" onClick={() => setDialog("shortcuts")} />
      {dialog === "environments" && <EnvironmentsDialog onClose={() => setDialog(undefined)} />}
      {dialog === "shortcuts" && <ShortcutsDialog onClose={() => setDialog(undefined)} />}
    </header>
  );
}
