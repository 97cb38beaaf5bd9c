import { exactFirst, matcherFor, type Search } from "../../domain/rules/search.ts";
import { gather, type Installation } from "../wiring/installation.ts";
import { type Backlog, type Card, cardsOf, problemsOf } from "./board.ts";

export interface Matches {
  /** The issue that the query names, then the newest. */
  cards: readonly Card[];
  /** How many match, which may be more than are given. */
  total: number;
}

const RESULTS_PER_REPO = 50;

/** Searches issues of any age. */
export async function search(installation: Installation, backlog: Backlog, query: Search): Promise<Matches> {
  const ranking = exactFirst(query.q);
  const problems = await problemsOf(installation);
  let total = 0;
  const cards = await gather(installation, async (project) => {
    const rows = await project.store.journals.summaries(project.name, 0);
    const found = cardsOf(project, backlog, rows, problems).filter(matcherFor(query));
    total += found.length;
    return found.sort((one, other) => ranking(one, other) || other.number - one.number).slice(0, RESULTS_PER_REPO);
  });
  return { cards: cards.sort(ranking), total };
}
