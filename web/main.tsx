import "./styles/tokens.css";
import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { resumeActions } from "./actions/send.ts";
import { ignoreStrayTaps } from "./actions/steady.ts";
import { queryClient } from "./queries.ts";
import { App } from "./shell/app.tsx";

ignoreStrayTaps();
resumeActions();
createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
