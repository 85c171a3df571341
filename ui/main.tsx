import "./jitless.ts";
import "@fontsource-variable/inter/wght.css";
import "@fontsource-variable/jetbrains-mono/wght.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/display.css";
import "./styles/containers.css";
import "./styles/shell.css";
import "./styles/request.css";
import "./styles/content.css";
import "./styles/spec.css";
import "./styles/console.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Editor } from "./components/editor.tsx";
import { Viewer } from "./content/text.tsx";
import { App } from "./shell/app.tsx";
import { takeToken } from "./state/api.ts";
import { keepServedCardsFresh } from "./state/cards.ts";
import "./state/saving/workspace-parts.ts";
import { saveOpenExchanges } from "./state/history.ts";
import { moveBuiltInConfigs } from "./state/push-hooks.ts";
import { keepSaved, whenLoaded } from "./state/saving/sync.ts";
import { pollUpdates } from "./state/updates.ts";
import { rememberSecrets } from "./state/workspace.ts";

await takeToken();
// A new link that is opened in the same tab only changes the fragment.
addEventListener("hashchange", ({ oldURL }) => void takeToken(new URL(oldURL).hash));
// Added first, so that what it records is part of the last save.
addEventListener("pagehide", saveOpenExchanges);
// A secret is complete when its field is left, and about to be replaced when its text is selected.
for (const type of ["focusin", "focusout", "select"]) addEventListener(type, rememberSecrets);
void keepSaved();
keepServedCardsFresh();
void whenLoaded().then(pollUpdates);
void whenLoaded().then(moveBuiltInConfigs);

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <Viewer value={Editor}>
      <App />
    </Viewer>
  </StrictMode>,
);
