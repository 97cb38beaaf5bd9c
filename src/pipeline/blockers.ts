import { HIDDEN_BLOCKER } from "../domain/issue.ts";
import { fold } from "../domain/journal/fold.ts";
import type { IssueState } from "../domain/journal/state.ts";
import { earliestStage } from "../domain/labels.ts";
import { type Blocker, blockersInForce, blockersOf, nameOf, unfinishedEnding } from "../domain/rules/blockers.ts";
import type { Pipeline } from "./pipeline.ts";

type Reader = Pick<Pipeline, "repo" | "store" | "forge" | "settings">;

/** A longer way round is not taken for a cycle. */
const MAX_FOLLOWED = 100;
const MAX_BLOCKERS = 50;

export interface Blocking {
  /** Their names, as in `#7`. */
  all: readonly string[];
  open: readonly string[];
  /** Of the open ones, those that the pipeline is not working on. */
  outside: readonly string[];
  /** The first that will not clear unless a person acts. `key` names that request. The others are then not all read. */
  stuck?: { blockers: readonly string[]; key: string; detail: string };
}

type Standing =
  | { kind: "open"; inPipeline: boolean; waitsFor: readonly number[] }
  | { kind: "done" }
  | { kind: "stuck"; why: string };

/** How the issue's blockers stand. An issue with none costs no request. */
export async function readBlockers(reader: Reader, number: number, state: IssueState): Promise<Blocking> {
  const blockers = await ownAndInherited(reader, state);
  const all = blockers.map(nameOf);
  const [open, outside]: [string[], string[]] = [[], []];
  const stuckOn = (names: string[], key: string, detail: string): Blocking => ({
    all,
    open,
    outside,
    stuck: { blockers: names, key, detail },
  });
  if (all.length > MAX_BLOCKERS) {
    return stuckOn(
      all.slice(MAX_BLOCKERS),
      "blockers",
      `It names ${all.length} blockers, and can wait only for the first ${MAX_BLOCKERS}.`,
    );
  }

  const standings = new Map<number, Standing>();
  const standingOf = async (issue: number): Promise<Standing> => {
    const standing = standings.get(issue) ?? (await readStanding(reader, issue));
    standings.set(issue, standing);
    return standing;
  };

  for (const blocker of blockers) {
    const name = nameOf(blocker);
    const standing = blocker.repo === undefined ? await standingOf(blocker.number) : elsewhere(blocker);
    if (standing.kind === "stuck") return stuckOn([name], `blocker-${blocker.number}`, standing.why);
    if (standing.kind !== "open") continue;
    open.push(name);
    if (!standing.inPipeline) outside.push(name);
    const way = blocker.repo === undefined && (await findWay(blocker.number, number, standingOf));
    if (way) {
      const detail = `Its blockers form a cycle: ${[number, ...way].map((each) => `#${each}`).join(" waits for ")}.`;
      return stuckOn([name], `cycle-${blocker.number}`, detail);
    }
  }
  return { all, open, outside };
}

/** An epic's work is done in its children, so they wait for what it waits for, themselves aside. */
async function ownAndInherited(
  { store, repo, settings }: Omit<Reader, "forge">,
  state: IssueState,
): Promise<Blocker[]> {
  const own = blockersInForce(state, settings.forge.repo);
  if (!state.parent) return own;
  const parent = fold(await store.journals.read({ repo, number: state.parent.number }));
  const children = parent.epic?.children.map(({ number }) => `#${number}`) ?? [];
  const isNew = (name: string): boolean =>
    ![...children, ...own.map(nameOf)].includes(name) && state.change.clearedBlockers[name] !== "waived";
  return [...own, ...blockersInForce(parent, settings.forge.repo).filter((blocker) => isNew(nameOf(blocker)))];
}

function elsewhere({ number, state }: Blocker): Standing {
  if (number === HIDDEN_BLOCKER.number) {
    const why = "It has a blocker in a repository that this account cannot read. Give the account read access there.";
    return { kind: "stuck", why };
  }
  return state === "open" ? { kind: "open", inPipeline: false, waitsFor: [] } : { kind: "done" };
}

/** One that the pipeline is working on is known from its journal, so a long chain costs no requests. */
async function readStanding({ store, repo, forge, settings }: Reader, number: number): Promise<Standing> {
  const local = (blockers: readonly Blocker[]): number[] => blockers.flatMap((one) => (one.repo ? [] : one.number));
  const summary = await store.journals.summary({ repo, number });
  // It may still be open on the forge: Gitea closes nothing that has an open dependency.
  if (summary?.stage === "merged" && (summary.state === "closed" || summary.finishedAt === null))
    return { kind: "done" };
  if (summary?.state === "open" && summary.finishedAt === null) {
    const state = fold(await store.journals.read({ repo, number }));
    const children = summary.children.flatMap((child) => (child.state === "open" ? child.number : []));
    const waitsFor = [
      ...local(blockersInForce(state, settings.forge.repo)),
      ...children,
      ...(state.parent?.dependsOn ?? []),
    ];
    return { kind: "open", inPipeline: true, waitsFor };
  }
  const issue = await forge.readIssue(number);
  if (!issue) return { kind: "stuck", why: `Its blocker #${number} does not exist.` };
  if (issue.state === "open") {
    const inPipeline = (earliestStage(settings.label_prefix, issue.labels) ?? "merged") !== "merged";
    return { kind: "open", inPipeline, waitsFor: local(blockersOf(issue, settings.forge.repo)) };
  }
  const ending = unfinishedEnding(issue, summary);
  return ending ? { kind: "stuck", why: `Its blocker #${number} ${ending}.` } : { kind: "done" };
}

/** The shortest chain of open issues from `start` to `goal`, in which each waits for the next. */
async function findWay(
  start: number,
  goal: number,
  standingOf: (issue: number) => Promise<Standing>,
): Promise<number[] | undefined> {
  const ways = new Map([[start, [start]]]);
  for (const [issue, way] of ways) {
    if (issue === goal) return way;
    const standing = ways.size > MAX_FOLLOWED ? undefined : await standingOf(issue);
    for (const next of standing?.kind === "open" ? standing.waitsFor : []) {
      if (!ways.has(next)) ways.set(next, [...way, next]);
    }
  }
  return undefined;
}

/** The issues that may go on, now that these have changed. Only the end of a blocker ends a plain wait for it. */
export async function blockedBy(
  reader: Omit<Reader, "forge">,
  changed: readonly { number: number; state: "open" | "closed" }[],
): Promise<number[]> {
  const { store, repo } = reader;
  const found: number[] = [];
  const closed = changed.filter(({ state }) => state === "closed");
  for (const [cause, news] of [
    ["dependency", closed],
    ["blocker", changed],
  ] as const) {
    for (const number of news.length > 0 ? await store.journals.waitingFor(repo, cause) : []) {
      const blockers = await ownAndInherited(reader, fold(await store.journals.read({ repo, number })));
      if (blockers.some((blocker) => news.some((issue) => issue.number === blocker.number))) found.push(number);
    }
  }
  return found;
}
