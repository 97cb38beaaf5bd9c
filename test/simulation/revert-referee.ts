import type { Event } from "../../src/domain/journal/events.ts";
import { fold } from "../../src/domain/journal/fold.ts";
import { hasClash } from "./faults.ts";
import type { Pull } from "./model-forge.ts";
import type { World } from "./world.ts";

/** What was done to an issue this long before its merge may be heard only after it. */
const LATE_NEWS_MS = 20_000;

/** The referee's eye on `/revert`. */
export class RevertReferee {
  readonly #world: World;
  /** By issue, the merged pull request that someone has asked to take out. */
  readonly #asked = new Map<number, Pull>();
  readonly #touchedAt = new Map<number, number>();

  constructor(world: World) {
    this.#world = world;
  }

  /** Somebody does what could change the course of a revert. */
  touches(issue: number) {
    this.#touchedAt.set(issue, this.#world.time.now());
  }

  asks(issue: number) {
    const pull = this.#world.forge.pulls.findLast((one) => one.issue === issue);
    if (pull?.state === "merged" && pull.number !== issue && !this.#asked.has(issue)) this.#asked.set(issue, pull);
  }

  /** The pull request to revert, if nothing but that has been asked for since it merged. */
  #undisturbed(issue: number) {
    const pull = this.#asked.get(issue);
    return (this.#touchedAt.get(issue) ?? 0) < (pull?.endedAt ?? 0) - LATE_NEWS_MS ? pull : undefined;
  }

  #changeOf({ mergeCommit = "" }: Pull) {
    const { git } = this.#world;
    const parent = [...git.at(mergeCommit).ancestors].sort().at(-2) as string;
    const later = [...git.at(git.base).ancestors].filter((commit) => git.contains(commit, mergeCommit));
    return {
      paths: git.changedFiles(parent, mergeCommit),
      before: git.at(parent).files,
      after: git.at(mergeCommit).files,
      since: later.map((commit) => git.at(commit).files),
    };
  }

  /** Whether it could be taken out of every tip since with no conflict, and without breaking anything. */
  #isClean(pull: Pull) {
    const { paths, before, after, since } = this.#changeOf(pull);
    const undone = Object.fromEntries(paths.map((path) => [path, before[path] ?? ""]));
    return (
      !Object.values(undone).some((text) => text.startsWith("fails ")) &&
      since.every((files) => paths.every((path) => files[path] === after[path]) && !hasClash({ ...files, ...undone }))
    );
  }

  journalGrows(issue: number, event: Event) {
    const { git, forge, store, referee, tally } = this.#world;
    if (event.type === "run_started") {
      const pull = this.#undisturbed(issue);
      referee.expect(!pull || !this.#isClean(pull), issue, "a run was spent on a clean revert");
    }
    if (event.type !== "revert_built" && event.type !== "reverted") return;
    const { paths, after } = this.#changeOf(forge.pull(fold(store.of(issue)).change.revert?.pullRequest ?? 0));
    if (event.type === "revert_built") {
      const isOwn = event.files.every((path) => paths.includes(path));
      return referee.expect(isOwn, issue, "a revert took out more than its change");
    }
    tally.reverts++;
    // Only the text of an edit is unique. Other issues may have landed since the revert did.
    const tip = forge.pulls.findLast((pull) => pull.issue === issue && pull.title.startsWith("Revert"))?.mergeCommit;
    const isOut = (commit: string) =>
      paths.every((path) => !after[path]?.startsWith("edit ") || git.at(commit).files[path] !== after[path]);
    referee.expect(isOut(git.base) || (tip && isOut(tip)), issue, "a revert ended with the change still in the base");
  }

  unsettled() {
    const { forge, store } = this.#world;
    return [...this.#asked.keys()].flatMap((issue) => {
      if (!this.#undisturbed(issue)) return [];
      const { revert } = fold(store.of(issue)).change;
      const { state, labels } = forge.issue(issue);
      const { waiting, problem } = store.summaries.get(issue) ?? {};
      if (!revert) return problem ? [] : `#${issue}: its /revert was not followed`;
      const isHandedOver = labels.includes("hydraflow-hitl") && waiting?.for === "reverted";
      const isSound = problem || (state === "open" && (isHandedOver || !revert.done));
      return isSound ? [] : `#${issue}: its revert did not leave it open in hitl`;
    });
  }
}
