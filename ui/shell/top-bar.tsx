import { Keyboard, Menu, Monitor, Moon, Plus, SlidersHorizontal, Sun, X } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { IconButton } from "../components/basics.tsx";
import { shorten } from "../components/format.ts";
import type { Tab } from "../state/model.ts";
import { methodOf } from "../state/prepare.ts";
import { activate, closeTab, openTab, useWorkspace } from "../state/workspace.ts";
import { EnvironmentSelect, EnvironmentsDialog } from "./environments.tsx";
import { ShortcutsDialog, useShortcuts } from "./shortcuts.tsx";

const THEMES = { system: [Monitor, "light"], light: [Sun, "dark"], dark: [Moon, "system"] } as const;

function titleOf({ title, card, draft }: Tab): string {
  return shorten(title || card?.card.name || (draft.endpoint ? methodOf(draft) : "New request"), 60);
}

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

export function TopBar({ menuIsOpen, onMenu }: { menuIsOpen: boolean; onMenu(): void }): ReactNode {
  const { tabs, activeId, theme } = useWorkspace();
  const [dialog, setDialog] = useState<"environments" | "shortcuts">();
  useShortcuts(useCallback(() => setDialog("shortcuts"), []));
  const [themeIcon, nextTheme] = THEMES[theme];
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
      <nav className="open-tabs" aria-label="Open tabs">
        {tabs.map((tab) => (
          <div key={tab.id} className="open-tab" ref={tab.id === activeId ? bringIntoView : undefined}>
            <button type="button" aria-current={tab.id === activeId} onClick={() => activate(tab.id)}>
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
      <IconButton
        icon={themeIcon}
        label={`Theme: ${theme}. Switch to ${nextTheme}`}
        onClick={() => useWorkspace.setState({ theme: nextTheme })}
      />
      <IconButton className="roomy" icon={Keyboard} label="Keyboard shortcuts" onClick={() => setDialog("shortcuts")} />
      {dialog === "environments" && <EnvironmentsDialog onClose={() => setDialog(undefined)} />}
      {dialog === "shortcuts" && <ShortcutsDialog onClose={() => setDialog(undefined)} />}
    </header>
  );
}
