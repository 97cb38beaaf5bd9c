import { type ReactElement, useEffect, useRef } from "react";
import { useLocation } from "wouter";
import { Dialog } from "../components/dialog.tsx";

const PAGES: Readonly<Record<string, string>> = { b: "/", i: "/inbox", r: "/report" };

const SHORTCUTS: readonly { does: string; keys: readonly string[] }[] = [
  { does: "New issue", keys: ["c"] },
  { does: "Search the board", keys: ["/"] },
  { does: "Next issue", keys: ["j"] },
  { does: "Previous issue", keys: ["k"] },
  { does: "Go to the board", keys: ["g", "b"] },
  { does: "Go to the inbox", keys: ["g", "i"] },
  { does: "Go to the report", keys: ["g", "r"] },
  { does: "Send what you wrote", keys: ["Ctrl or ⌘", "Enter"] },
  { does: "Show this list", keys: ["?"] },
];

/** No single key answers, approves or pauses, so that a mistyped key is harmless. */
export function useShortcuts({ newIssue, showShortcuts }: { newIssue(): void; showShortcuts(): void }): void {
  const [, navigate] = useLocation();
  const previous = useRef("");
  useEffect(() => {
    const actions: Readonly<Record<string, () => void>> = {
      c: newIssue,
      "?": showShortcuts,
      "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
      j: () => moveFocus(1),
      k: () => moveFocus(-1),
    };
    const onKey = (event: KeyboardEvent): void => {
      const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
      if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
      const page = previous.current === "g" ? PAGES[event.key] : undefined;
      const action = page ? () => navigate(page) : actions[event.key];
      previous.current = event.key;
      if (!action) return;
      event.preventDefault();
      action();
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, [navigate, newIssue, showShortcuts]);
}

function moveFocus(step: 1 | -1): void {
  const links = [...document.querySelectorAll<HTMLElement>("[data-issue-link]")];
  const current = links.findIndex((link) => link.closest("article")?.contains(document.activeElement));
  links[Math.max(0, current + step)]?.focus();
}

export function ShortcutsDialog({ open, onClose }: { open: boolean; onClose(): void }): ReactElement {
  return (
    <Dialog title="Keyboard shortcuts" open={open} onClose={onClose}>
      <dl>
        {SHORTCUTS.map(({ does, keys }) => (
          <div key={does} className="shortcut">
            <dt>{does}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
