import { useEffect, useMemo, useRef } from "react";
import { useLocation } from "wouter";
import type { Board } from "../../src/app/operations/board.ts";
import { actionsFor, CAUSES, PROBLEM_TITLES } from "../../src/domain/people/holds.ts";
import { orElse } from "../actions/or-else.ts";
import { issueKey } from "../components/format.ts";
import { useBoard } from "../queries.ts";

// How a tab that nobody is looking at shows that a person is needed.

interface Need {
  /** The same in every tab, so that the browser shows one notification for them all. */
  key: string;
  title: string;
  body: string;
}

/** What the inbox holds, worked out from the board so that it costs no request. Undefined until that has loaded. */
export function useNeeds(): readonly Need[] | undefined {
  const board = useBoard().data;
  return useMemo(() => board && needsOn(board), [board]);
}

/** A problem counts once, however many cards wait for it. */
function needsOn({ cards, overview }: Board): Need[] {
  const requests = cards.flatMap((card): Need[] => {
    const { waiting, title } = card;
    if (!waiting || !actionsFor(waiting) || waiting.for in PROBLEM_TITLES) return [];
    const key = `${issueKey(card)} ${waiting.for} ${waiting.detail}`;
    return [{ key, title: CAUSES[waiting.for].title, body: `${issueKey(card)} ${title}` }];
  });
  const problems = overview.problems.map(({ scope, repo, for: cause }) => ({
    key: scope,
    title: PROBLEM_TITLES[cause],
    body: repo,
  }));
  return [...problems, ...requests];
}

/** Starts the tab's title with the inbox's count. */
export function usePageTitle(name?: string): void {
  const count = useNeeds()?.length;
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${name ? `${name} · ` : ""}HydraFlow`;
  }, [count, name]);
}

/** Undefined in a browser that has no notifications. */
export function notificationPermission(): NotificationPermission | undefined {
  return "Notification" in window ? Notification.permission : undefined;
}

/** Raises one notification for whatever reaches the inbox while the page is not in front. */
export function useNotifications(): void {
  const needs = useNeeds();
  const [, navigate] = useLocation();
  const known = useRef<ReadonlySet<string>>(undefined);
  useEffect(() => {
    if (!needs) return;
    const [first, ...others] = needs.filter(({ key }) => known.current?.has(key) === false);
    known.current = new Set(needs.map(({ key }) => key));
    if (!first || (!document.hidden && document.hasFocus()) || notificationPermission() !== "granted") return;
    const body = others.length > 0 ? `${first.body}, and ${others.length} more` : first.body;
    // Chrome on Android allows them only to a service worker.
    const notification = orElse(() => new Notification(first.title, { body, tag: first.key }), undefined);
    notification?.addEventListener("click", () => {
      window.focus();
      navigate("/inbox");
      notification.close();
    });
  }, [needs, navigate]);
}
