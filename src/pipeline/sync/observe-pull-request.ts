import { requestsIn, reworkFor, verdictsIn } from "../../domain/people/reviews.ts";
import type { Reviews } from "../../domain/pull-request.ts";
import { endOfPullRequest } from "../../domain/rules/outcome.ts";
import type { ForgeServer } from "../../ports/forge-server.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { isTrusted } from "./trust.ts";

type Discussion = Awaited<ReturnType<ForgeServer["readDiscussion"]>>;

/** Journals the end of the pull request. While it is open, returns what people have written on it. */
export async function observePullRequest(pipeline: Pipeline, journal: Journal): Promise<Discussion | undefined> {
  const known = journal.state.change.pullRequest;
  if (known?.state !== "open") return undefined;
  const pull = await pipeline.forge.readPullRequest(known.number);
  if (pull.state === "open") return pipeline.forge.server?.readDiscussion(pull.number);
  await journal.update((state) => endOfPullRequest(pull, state, pipeline.settings, pipeline.clock.now()));
  return undefined;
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
