import { join } from "node:path";
import type { Project } from "../../src/app/wiring/project.ts";
import type { Role } from "../../src/domain/answers.ts";
import { summarise } from "../../src/domain/journal/summary.ts";
import { createIssueWriter } from "../../src/forge/local/issue-writer.ts";
import { GLOBAL_PAUSE } from "../../src/pipeline/pauses.ts";
import { type Database, openDatabase } from "../../src/store/database.ts";
import { createStore } from "../../src/store/store.ts";
import { type History, history } from "./history.ts";

const DAY_MS = 86_400_000;
const VERBS = ["Fix", "Speed up", "Document", "Add a test for", "Simplify", "Handle errors in", "Translate"];
const THINGS = ["checkout", "the invoice export", "search", "the sign-up form", "stock alerts", "refunds"];
const WEIGHT: Partial<Record<Role, number>> = { triage: 0.2, plan: 1.5, implement: 4, discover: 2 };

export interface Seed {
  /** All but `waiting` and `queued` are finished, nearly all by a merge. */
  issues: number;
  waiting: number;
  queued: number;
  /** How far back the finished ones go. */
  days?: number;
  labelsOf?(number: number): string[];
}

/** The same numbers on every run (Park and Miller's generator). */
function randomNumbers() {
  let last = 20_240_229;
  return () => {
    last = (last * 48_271) % 2_147_483_647;
    return last / 2_147_483_647;
  };
}

function playFinished(issue: History, random: () => number) {
  if (random() < 0.03) return issue.move("closed", { reason: "It is a duplicate." });
  const score = Math.round(2 + 8 * Math.sqrt(random()));
  issue.triage(score, random() < 0.05);
  issue.gate();
  if (issue.state().planning.gate?.discover && random() < 0.3) {
    issue.ask();
    issue.pass(random() ** 2 * 30_000);
    const option = random() < 0.7 ? 0 : 1;
    issue.answer(random() < 0.15 ? { kind: "reply", text: "Both, please." } : { kind: "choice", option });
  }
  if (random() < 0.1) {
    issue.plan();
    issue.routeBack();
    issue.gate();
  }
  issue.finish();
}

function playWaiting(issue: History, random: () => number) {
  issue.triage(4);
  issue.gate();
  if (random() < 0.7) return issue.ask();
  issue.plan();
  issue.move("hitl", { hold: { cause: "failure", key: "attempts", detail: "The implement stage failed 3 times." } });
}

function playQueued(issue: History, random: () => number) {
  if (random() < 0.5) return;
  issue.triage(8);
  if (random() < 0.5) return;
  issue.gate();
  issue.plan();
}

/**
 * Puts invented issues on record in a project on the local forge, each with its journal, and pauses the pipeline so
 * that the queued ones stay queued. The repository gets none of their commits. Returns the unfinished ones' numbers.
 */
export async function seed({ name, home }: Pick<Project, "name" | "home">, options: Seed) {
  const { issues, waiting, queued, days = 90, labelsOf } = options;
  const random = randomNumbers();
  const pick = (words: string[]) => words[Math.floor(random() * words.length)];
  const finished = issues - waiting - queued;
  const numbers = { waiting: [] as number[], queued: [] as number[] };
  const latest = Date.now() - DAY_MS / 2;

  const database = await openDatabase(join(home, "hydraflow.db"));
  // One transaction for all, since each commit waits for the disk.
  const writing = database.write(async (db) => {
    const within: Database = { ...database, read: db, write: (action) => action(db) };
    const { journals, pauses } = createStore(within);
    await pauses.set(GLOBAL_PAUSE);
    for (let index = 0; index < issues; index++) {
      const kind = index < finished ? "finished" : index < finished + waiting ? "waiting" : "queued";
      const priced = random() > 0.04;
      const issue = history({
        title: `${pick(VERBS)} ${pick(THINGS)}`,
        at: Math.round(latest - (Math.max(0, finished - index - random() * 40) / issues) * days * DAY_MS),
        cost: (role) => (priced ? (WEIGHT[role] ?? 1) * (0.02 + random() * 0.2) : undefined),
        seconds: (role) => (WEIGHT[role] ?? 1) * (30 + random() ** 2 * 240),
      });
      ({ finished: playFinished, waiting: playWaiting, queued: playQueued })[kind](issue, random);
      const own = labelsOf?.(index + 1) ?? [];
      const { labels, open } = issue.state();
      if (own.length > 0) issue.add({ type: "observed", cursor: 1, labels: [...labels, ...own], open });

      const state = issue.state();
      const forge = createIssueWriter(within, name, { now: () => state.updatedAt, after: () => () => {} });
      const [number = 0] = await forge.createIssues([{ title: state.title, body: state.body, labels: state.labels }]);
      if (kind === "finished") await forge.closeIssue(number, "completed");
      else numbers[kind].push(number);
      await journals.append(await journals.claim({ repo: name, number }), issue.entries, summarise(state));
    }
  });
  await writing.finally(() => database.close());
  return numbers;
}
