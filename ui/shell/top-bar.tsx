import { Activity, Keyboard, Menu, Plus, SlidersHorizontal } from "lucide-react";
import { type ReactNode, useCallback, useState } from "react";
import { IconButton } from "../components/basics.tsx";
import { ThemeButton } from "../components/theme.tsx";
import { Waiting } from "../console/console.tsx";
import { useUpdates } from "../state/updates.ts";
import { openTab, useWorkspace } from "../state/workspace.ts";
import { EnvironmentSelect, EnvironmentsDialog } from "./environments.tsx";
import { OpenTab } from "./open-tab.tsx";
import { ShortcutsDialog, useShortcuts } from "./shortcuts.tsx";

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
          <OpenTab key={tab.id} tab={tab} isShown={tab.id === shownId} />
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
