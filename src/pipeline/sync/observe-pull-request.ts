import type { PullRequest } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { requestsIn, reworkFor, verdictsIn } from "../../domain/people/reviews.ts";
import type { Reviews } from "../../domain/pull-request.ts";
import { eventsOf } from "../../domain/rules/outcome.ts";
import type { ForgeServer } from "../../ports/forge-server.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { isTrusted } from "./trust.ts";

type Discussion = Awaited<ReturnType<ForgeServer["readDiscussion"]>>;

/** Journals the end of the pull request. While it is open, returns what people have written on it. */
export async function observePullRequest(pipeline: Pipeline, journal: Journal): Promise<Discussion | undefined> {
  const known = journal.state.work.pullRequest;
  if (known?.state !== "open") return undefined;
  const pull = await pipeline.forge.readPullRequest(known.number);
  if (pull.state === "open") return pipeline.forge.server?.readDiscussion(pull.number);
  await recordEnd(pipeline, journal, pull);
  return undefined;
}

/** The same for a merge of ours as for a person's. */
export function recordEnd(pipeline: Pipeline, journal: Journal, pull: Omit<PullRequest, "branch">): Promise<void> {
  const { number, state: end, head } = pull;
  return journal.update((state) =>
    state.work.pullRequest?.state === "open"
      ? [{ type: "pull_request", number, state: end, head }, ...consequence(pipeline, state, number, end)]
      : [],
  );
}

function consequence({ settings, clock }: Pipeline, state: IssueState, number: number, end: string): Event[] {
  if (["merged", "closed", "outside"].includes(state.place)) return [];
  if (end === "merged") {
    const reason = `Pull request ${number} was merged.`;
    return eventsOf({ kind: "move", to: "merged", reason }, state, settings, clock.now());
  }
  if (!state.open || state.place === "hitl") return [];
  const detail = `Pull request ${number} was closed without being merged.`;
  const hold = { cause: "person", key: "pull-request", detail } as const;
  return eventsOf({ kind: "ask", hold, message: detail }, state, settings, clock.now());
}

/** Journals trusted people's reviews, and sends the change back for any request that is new. */
export async function observeReviews(
  pipeline: Pipeline,
  journal: Journal,
  { reviews, inline }: Reviews,
): Promise<void> {
  const trusted = new Set<string>();
  for (const author of new Set([...reviews, ...inline].filter(({ bot }) => !bot).map(({ author }) => author))) {
    if (await isTrusted(pipeline, author)) trusted.add(author);
  }
  const counted: Reviews = {
    reviews: reviews.filter(({ author }) => trusted.has(author)),
    inline: inline.filter(({ author }) => trusted.has(author)),
  };
  await journal.update((state) => [...requestsIn(counted, state), ...verdictsIn(counted, state)]);
  await journal.update((state) => reworkFor(state, pipeline.settings, pipeline.clock.now()));
}
