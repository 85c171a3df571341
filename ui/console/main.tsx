import "../styles/console-page.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { ConsolePage } from "./page.tsx";

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <ConsolePage />
  </StrictMode>,
);
