import { isServerScope, scopes } from "../rules/problems.ts";
import type { Event } from "./events.ts";
import type { IssueState, Stay } from "./state.ts";
import type { Wait } from "./values.ts";

/** An error that may yet pass by itself. */
export function isBlip({ for: cause, problem }: Wait): boolean {
  return (cause === "error" || cause === "forge") && !problem?.needsPerson;
}

/** What holds the issue up after this event. A problem outlasts each new try, and ends when one works or the issue moves. */
export function problemAfter({ stay, runs }: IssueState, event: Event, at: number): Stay["problem"] {
  const { problem, wait } = stay;
  const endsIf = (isOver: boolean): Stay["problem"] => (isOver ? undefined : problem);
  switch (event.type) {
    case "waiting": {
      const { for: cause, detail, problem: next } = event.wait;
      // A blip must not take a problem out of the inbox, only for it to be announced again.
      if (isBlip(event.wait) && problem?.needsPerson) return problem;
      // Nor must a wait for the check that will tell whether the base has been mended.
      if (cause === "train" && problem?.for === "base") return problem;
      return next && { ...next, detail, since: problem?.scope === next.scope ? problem.since : at };
    }
    case "recovered":
      return endsIf(problem?.for === "error");
    case "observed":
      return endsIf(problem?.for === "forge" && wait?.for === "forge");
    case "checked":
      return endsIf(problem?.for !== "error" && event.passed && !event.ofBase);
    case "caught_up":
      return endsIf(event.conflicts.length > 0);
    case "run_started":
      return endsIf(problem?.scope !== scopes.provider(event.agent) && !isServerScope(problem?.scope));
    case "run_finished": {
      if (event.result.kind !== "unavailable") return undefined;
      // A server's scope names the repository, which a journal does not know. The wait that follows has it.
      if (event.result.server !== undefined) return problem;
      const scope = scopes.provider(runs.at(-1)?.agent ?? "");
      return { for: "provider", scope, needsPerson: false, detail: event.result.reason, since: at };
    }
    default:
      return problem;
  }
}
