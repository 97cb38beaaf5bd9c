import type { Problem } from "../../domain/journal/values.ts";
import type { Outage } from "../../domain/records.ts";
import type { HeldUp, Store } from "../../ports/store.ts";

/** A problem that needs a person, however many issues it holds up. */
export interface OpenProblem extends Pick<Problem, "for" | "scope" | "suspects"> {
  repo: string;
  /** What is wrong, and the step that ends it. */
  detail: string;
  /** The first issue that it holds up, and how many it does. */
  first?: { number: number; title: string };
  count: number;
  /** When it began, if it is an outage. */
  since?: number;
}

/** Everything that is failing or holding up an issue, whether or not it needs a person yet. */
export interface Troubles {
  heldUp: readonly HeldUp[];
  outages: ReadonlyMap<string, Outage>;
}

export async function readTroubles({ journals, records }: Store): Promise<Troubles> {
  return { heldUp: await journals.heldUp(), outages: await records.outages.all() };
}

/** The problems of these repositories that need a person now. */
export async function openProblems(
  store: Store,
  repos: readonly string[],
  now: number,
  troubles?: Troubles,
): Promise<OpenProblem[]> {
  const all = troubles ?? (await readTroubles(store));
  const heldUp = all.heldUp.filter(({ repo }) => repos.includes(repo));
  const due = [...all.outages.values()].filter(({ dueAt = Infinity }) => dueAt <= now);
  const problems: OpenProblem[] = [];
  for (const scope of new Set([...due, ...heldUp].map((trouble) => trouble.scope))) {
    const groups = heldUp.filter((group) => group.scope === scope);
    const count = groups.reduce((sum, group) => sum + group.count, 0);
    const outage = due.find((one) => one.scope === scope && (count > 0 || repos.includes(one.repo)));
    const group = outage ? groups[0] : groups.find(({ needsPerson }) => needsPerson);
    const issue = group && (await store.journals.summary({ repo: group.repo, number: group.first }));
    const first = issue && { number: issue.number, title: issue.title };
    if (outage) {
      const { detail, since, suspects } = outage;
      problems.push({
        for: outage.for,
        scope,
        repo: issue?.repo ?? outage.repo,
        detail,
        first,
        count,
        since,
        suspects,
      });
    } else if (issue?.problem) {
      const { for: cause, detail, suspects } = issue.problem;
      problems.push({ for: cause, scope, repo: issue.repo, detail, first, count, suspects });
    }
  }
  return problems;
}
