import { LockKeyhole } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, Empty, ExternalLink, Notice } from "../components/basics.tsx";
import { Dialog } from "../components/dialog.tsx";
import { ErrorBoundary } from "../components/error-boundary.tsx";
import { useTheme } from "../components/theme.tsx";
import { Console } from "../console/console.tsx";
import { useOperatorApi } from "../console/operator.ts";
import { isInConsole, useFragment } from "../console/route.ts";
import { ownToken, useSignIn } from "../state/api.ts";
import { useSaving } from "../state/saving/sync.ts";
import { useUpdates } from "../state/updates.ts";
import { useWorkspace } from "../state/workspace.ts";
import { Sidebar } from "./sidebar.tsx";
import { TabView } from "./tab-view.tsx";
import { TopBar } from "./top-bar.tsx";
import { UndoBar } from "./undo-bar.tsx";
import { Welcome } from "./welcome.tsx";

export function App(): ReactNode {
  const link = useUpdates((updates) => updates.link);
  const isRefused = useSaving((saving) => saving.isRefused);
  const loadProblem = useSaving(({ path, problem }) => (path ? undefined : problem));
  const theme = useWorkspace((workspace) => workspace.theme);
  const tab = useWorkspace(({ tabs, activeId }) => tabs.find(({ id }) => id === activeId));
  const isServing = useUpdates(({ served }) => served !== undefined);
  const inConsole = isInConsole(useFragment()) && isServing;
  const shown = inConsole ? "console" : (tab?.id ?? "");
  // The view over which the sidebar is open, in a narrow window. Switching to another view closes it.
  const [menuOver, setMenuOver] = useState<string>();
  const menuIsOpen = menuOver === shown;
  useTheme(theme);
  useOperatorApi(isServing && link !== "refused" ? { base: "/api/operator/", token: ownToken() } : undefined);

  if (link === "refused" || isRefused) {
    return (
      <main className="locked">
        <Empty icon={LockKeyhole} title="Open the link that the command printed">
          <p>
            It holds the token that lets this page in. Each start of the command has a new one. Your drafts are kept.
          </p>
        </Empty>
      </main>
    );
  }
  if (link === "unknown") return loadProblem && <Notice tone="bad">{loadProblem}</Notice>;
  return (
    <div className={menuIsOpen ? "app menu-open" : "app"}>
      <TopBar
        inConsole={inConsole}
        menuIsOpen={menuIsOpen}
        onMenu={() => setMenuOver(menuIsOpen ? undefined : shown)}
      />
      <Sidebar />
      <main>
        <Banners />
        {inConsole ? (
          <Console />
        ) : tab ? (
          <ErrorBoundary key={tab.id}>
            <TabView tab={tab} />
          </ErrorBoundary>
        ) : (
          <Welcome />
        )}
        <UndoBar />
      </main>
      <SignInDialog />
    </div>
  );
}

function Banners(): ReactNode {
  const isGone = useUpdates(({ link }) => link === "gone");
  const problem = useUpdates(({ served }) => served?.problem);
  const unsaved = useSaving((saving) => saving.problem);
  return (
    <>
      {unsaved && <Notice tone="bad">{unsaved}</Notice>}
      {problem && !isGone && (
        <Notice tone="bad">
          <strong>The last save is not being served</strong>
          <pre>{problem}</pre>
        </Notice>
      )}
    </>
  );
}

function SignInDialog(): ReactNode {
  const { prompt, cancel } = useSignIn();
  if (!prompt || !cancel) return null;
  return (
    <Dialog title="Sign in" onClose={cancel} actions={<Button onClick={cancel}>Cancel</Button>}>
      <p>
        <ExternalLink href={prompt.url}>Open the provider's page at {new URL(prompt.url).host}</ExternalLink>. This
        closes when you have signed in.
      </p>
      {prompt.userCode && (
        <p>
          Your code is <code className="user-code">{prompt.userCode}</code>
        </p>
      )}
    </Dialog>
  );
}
