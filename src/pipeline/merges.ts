import type { Suspect } from "../domain/journal/values.ts";
import type { SummaryRow } from "../ports/store.ts";
import { isKnownRed } from "./checks/verdicts.ts";
import type { Pipeline } from "./pipeline.ts";

// Which of the base's commits are our merges, and of which issues.

type Reader = Pick<Pipeline, "repo" | "store" | "repository">;

/** How many of the latest merges are looked at. */
const RECENT = 128;
/** How far back to look for the commit that turned the base red. On a forge each costs requests. */
const RED_COMMITS = 8;

async function recentMerges({ repo, store }: Reader): Promise<SummaryRow[]> {
  return (await store.journals.summaries(repo, 0, RECENT)).filter(({ landed }) => landed);
}

/** The issues that have merged into the base since the head left it, oldest first. */
export async function mergedSince(reader: Reader, head: string, tip: string): Promise<Suspect[]> {
  const { repository } = reader;
  const commits = await repository.firstParents(tip, Math.min(await repository.countCommits(head, tip), RECENT));
  return mergesAmong(await recentMerges(reader), commits.toReversed()).map(nameOf);
}

/**
 * The issues that merged after the last commit of the base that passed, up to the first that failed. `tip` is red, and
 * `passedOn` gives nothing for a commit with no result.
 */
export async function suspectsOf(
  reader: Reader,
  tip: string,
  passedOn: (commit: string) => Promise<boolean | undefined>,
): Promise<Suspect[]> {
  const merges = await recentMerges(reader);
  const [, ...earlier] = await reader.repository.firstParents(tip, RED_COMMITS + 1);
  if (mergesAmong(merges, [tip, ...earlier]).length === 0) return [];
  let suspects = [tip];
  for (const commit of earlier) {
    const passed = await passedOn(commit);
    if (passed) break;
    suspects = passed === false ? [commit] : [commit, ...suspects];
  }
  return mergesAmong(merges, suspects).map(nameOf);
}

/** The same for `check_command`. What we merged has passed it, but only together with the rest of its batch. */
export async function suspectsOfCheck(pipeline: Pipeline, tip: string): Promise<Suspect[]> {
  const [last] = await suspectsOf(pipeline, tip, async (commit) => !(await isKnownRed(pipeline, commit)));
  const merges = await recentMerges(pipeline);
  const batch = merges.find(({ number }) => number === last?.number)?.landed?.with ?? [];
  return merges.filter(({ number }) => number === last?.number || batch.includes(number)).map(nameOf);
}

function mergesAmong(merges: readonly SummaryRow[], commits: readonly string[]): SummaryRow[] {
  return commits.flatMap((commit) => merges.filter(({ landed }) => landed?.commit === commit));
}

function nameOf({ number, title }: SummaryRow): Suspect {
  return { number, title };
}
