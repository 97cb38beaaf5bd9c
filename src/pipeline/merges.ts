import type { Suspect } from "../domain/journal/values.ts";
import type { SummaryRow } from "../ports/store.ts";
import type { Pipeline } from "./pipeline.ts";

// Which of the base's commits are our merges, and of which issues.

type Reader = Pick<Pipeline, "repo" | "store" | "repository">;

/** How many of the latest merges are looked at. */
const RECENT = 128;
/** How far back to look for the commit that turned the base red. On a forge each costs requests. */
const RED_COMMITS = 5;

async function recentMerges({ repo, store }: Reader): Promise<SummaryRow[]> {
  return (await store.journals.summaries(repo, 0, RECENT)).filter(({ landed }) => landed);
}

/** The issues that have merged into the base since the head left it, oldest first. */
export async function mergedSince(reader: Reader, head: string, tip: string): Promise<Suspect[]> {
  const { repository } = reader;
  const commits = await repository.firstParents(tip, Math.min(await repository.countCommits(head, tip), RECENT));
  const merges = await recentMerges(reader);
  return commits.toReversed().flatMap((commit) => merges.filter(({ landed }) => landed?.commit === commit).map(nameOf));
}

/** The issues whose merge made the first of the base's latest red commits. `tip` is red. */
export async function suspectsOf(
  reader: Reader,
  tip: string,
  isRed: (commit: string) => Promise<boolean>,
): Promise<Suspect[]> {
  const merges = await recentMerges(reader);
  const mergeAt = (commit: string): SummaryRow | undefined => merges.find(({ landed }) => landed?.commit === commit);
  const commits = await reader.repository.firstParents(tip, RED_COMMITS + 1);
  if (!commits.some(mergeAt)) return [];
  let firstRed = tip;
  for (const earlier of commits.slice(1)) {
    if (await isRed(earlier)) firstRed = earlier;
    else {
      const merge = mergeAt(firstRed);
      return merges.filter((one) => one === merge || merge?.landed?.with.includes(one.number)).map(nameOf);
    }
  }
  return [];
}

function nameOf({ number, title }: SummaryRow): Suspect {
  return { number, title };
}
