import "../styles/console-page.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { ConsolePage } from "./page.tsx";
import { returnFromProvider } from "./sign-in/session.ts";

function render(failure?: Error): void {
  createRoot(document.getElementById("root") as HTMLElement).render(
    <StrictMode>
      <ConsolePage failure={failure} />
    </StrictMode>,
  );
}

returnFromProvider().then(() => render(), render);
