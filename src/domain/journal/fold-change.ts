import type { EventOf } from "./events.ts";
import type { IssueState, Work } from "./state.ts";

type WorkEvent = EventOf<
  | "checked"
  | "sharing"
  | "conflicted"
  | "replayed"
  | "feedback"
  | "pushing"
  | "pull_request"
  | "requested"
  | "requests_passed_on"
  | "verdicts"
  | "approved"
  | "superseded"
  | "rerun"
  | "updating"
  | "merging"
  | "queued"
  | "dequeued"
>;

/** What an event about the change itself does to an issue's state. */
export function applyToWork(state: IssueState, event: WorkEvent, at: number): Partial<IssueState> {
  const { work: before, pass } = state;
  const work = (change: Partial<Work>): Partial<IssueState> => ({ work: { ...before, ...change } });
  switch (event.type) {
    case "checked":
      return { activity: undefined, ...work({ checks: [...before.checks, event] }) };
    case "sharing":
      return {};
    case "conflicted":
      return work({ conflicts: [...new Set([...before.conflicts, ...event.paths])] });
    case "replayed": {
      // In review the commit is pushed at once, and is no draft.
      const draft = state.place === "implement" ? { draft: event.commit, replaces: event.branch } : {};
      return work({ ...draft, base: event.base, bases: withBase(before, event.base) });
    }
    case "feedback":
      return work({ feedback: { cycle: event.cycle, text: event.text } });
    case "pushing": {
      const pushed = { commit: event.commit, title: event.title, summary: event.summary };
      return work({ pushed, described: before.described ?? pushed });
    }
    case "pull_request":
      return work({ pullRequest: { number: event.number, state: event.state, head: event.head, since: at } });
    case "requested":
      return work({ seenRequests: [...before.seenRequests, event.key], requests: [...before.requests, event] });
    case "requests_passed_on":
      return work({ requests: [] });
    case "verdicts":
      return work({ verdicts: event.verdicts });
    case "approved": {
      const approved = { commit: event.commit, mergeBase: event.mergeBase };
      return { pass: { ...pass, approved }, ...work({ verdict: event.summary }) };
    }
    case "superseded":
      return { pass: { ...pass, approved: undefined } };
    case "rerun":
      return work({ reruns: [...before.reruns, { ...event, at }] });
    case "updating":
      return {
        activity: { what: "merge", since: at },
        wait: undefined,
        ...work({ bases: withBase(before, event.base) }),
      };
    case "merging":
      return { activity: { what: "merge", since: at }, wait: undefined };
    case "queued":
      return work({ queued: [...before.queued, event.commit], inQueue: true });
    case "dequeued":
      return work({ queued: [], inQueue: false });
  }
}

export function withBase({ bases }: Work, base: string | undefined): Work["bases"] {
  return base === undefined || bases.includes(base) ? bases : [...bases, base];
}
