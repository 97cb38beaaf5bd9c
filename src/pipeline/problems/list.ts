import type { Problem } from "../../domain/journal/events.ts";
import type { Outage } from "../../domain/records.ts";
import type { HeldUp, Store } from "../../ports/store.ts";

/** A problem that needs a person, however many issues it holds up. */
export interface OpenProblem extends Pick<Problem, "for" | "scope"> {
  repo: string;
  /** What is wrong, and the step that ends it. */
  detail: string;
  /** The first issue that it holds up, and how many it does. */
  first?: { number: number; title: string };
  count: number;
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
  const outages = [...all.outages.values()].filter(({ dueAt = Infinity }) => dueAt <= now);
  const problems: OpenProblem[] = [];
  for (const scope of new Set([...outages, ...heldUp].map((trouble) => trouble.scope))) {
    const groups = heldUp.filter((group) => group.scope === scope);
    const outage = outages.find((one) => one.scope === scope && (groups.length > 0 || repos.includes(one.repo)));
    const group = groups.find(({ needsPerson }) => needsPerson || outage);
    const issue = group && (await store.journals.summary({ repo: group.repo, number: group.first }));
    const [cause, repo] = [outage ?? issue?.problem, issue?.repo ?? outage?.repo];
    if (!cause || repo === undefined) continue;
    const first = issue && { number: issue.number, title: issue.title };
    const count = groups.reduce((sum, one) => sum + one.count, 0);
    problems.push({ for: cause.for, scope, repo, detail: cause.detail, first, count });
  }
  return problems;
}
