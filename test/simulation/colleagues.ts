import type { Comment } from "../../src/domain/issue.ts";
import { markerOf } from "../../src/domain/text/posting.ts";
import { flaw } from "./faults.ts";
import { type Pull, SELF } from "./model-forge.ts";
import type { World } from "./world.ts";

export const BOT = "review-bot";
/** Longer than any read lags. What is written later than this before a merge may never be read. */
const LAST_LOOK_MS = 5000;

interface Remark extends Comment {
  pull: Pull;
  thread?: string;
}

/** The people and the bot on pull requests: what they do there, and what they are owed for it. */
export class Colleagues {
  readonly #world: World;
  readonly #remarks: Remark[] = [];
  /** The files that an author has taken out of their branch's history. */
  readonly #withdrawn = new Set<string>();
  /** The latest push to each adopted branch by its author. */
  readonly #pushed = new Map<string, string>();
  rewriting = false;

  constructor(world: World) {
    this.#world = world;
  }

  /** Someone labels a pull request of their own, which may be red. */
  propose() {
    const { random, forge, git } = this.#world;
    const number = forge.versions.size + 1;
    const [author, branch] = [random.pick([BOT, "colleague"]), `bump-${number}`];
    const red = random.chance(0.5) ? { [`tests-${number}`]: flaw(random.pick(["check", "ci"] as const), number) } : {};
    this.#push(branch, { ...git.at(git.base).files, [`bumped-${number}`]: "yes", ...red }, git.base);
    forge.label(author, forge.propose(author, branch), "hydraflow-review", true);
  }

  #push(branch: string, files: Record<string, string>, parent: string) {
    const { git } = this.#world;
    this.#pushed.set(branch, git.commit(files, [parent]));
    git.setBranch(branch, this.#pushed.get(branch) as string);
  }

  /** Somebody does one thing on an open pull request. */
  act() {
    const { random, forge, git, trace, sharedAccount } = this.#world;
    const open = forge.pulls.filter(({ state }) => state === "open");
    if (open.length === 0) return;
    const pull = random.pick(open);
    const who = sharedAccount ? SELF : "maintainer";
    const question = `Why remark-${forge.nextId()}-end?`;
    const thread = random.pick(["one", "two"]);
    const { files } = git.at(pull.head);
    const comment = (author: string, body: string) => forge.comment(author, pull.number, body);
    const acts = {
      ask: () => {
        comment(who, question);
        this.#remarks.push({ ...(forge.commentsOn(pull).at(-1) as Comment), pull });
      },
      askOnLine: () => {
        forge.commentInThread(pull, who, thread, question);
        this.#remarks.push({ ...(pull.inline.at(-1) as Comment), pull, thread });
      },
      askInReview: () => {
        const state = random.pick(["commented", "commented", "changes"] as const);
        pull.reviews.push({ ...forge.written("maintainer", question), state, commit: pull.head });
        this.#remarks.push({ ...(pull.reviews.at(-1) as Comment), pull });
      },
      thank: () => comment(who, "Thanks!"),
      heckle: () => forge.commentInThread(pull, "outsider", thread, "outsider-words"),
      botRemarks: () => comment(BOT, random.pick(["/approve", "This may be slow."])),
      push: () => this.#push(pull.branch, { ...files, [`draft-${forge.nextId()}`]: "by hand" }, pull.head),
      /** Squashes the branch, and leaves their drafts out. */
      rewrite: () => {
        const fork = git.mergeBase(pull.head, git.base);
        const drafts = git.changedFiles(fork, pull.head).filter((path) => path.startsWith("draft-"));
        for (const path of drafts) this.#withdrawn.add(path);
        this.rewriting = true;
        this.#push(
          pull.branch,
          Object.fromEntries(Object.entries(files).filter(([path]) => !drafts.includes(path))),
          fork,
        );
        this.rewriting = false;
      },
    };
    const [name, act] = random.pick(Object.entries(acts));
    if (name === "rewrite" && pull.number !== pull.issue) return;
    trace(`#${pull.issue} on the pull request: ${name}`);
    this.#world.referee.reverts.touches(pull.issue);
    act();
  }

  #repliesTo({ pull, thread, id }: Remark) {
    const { forge } = this.#world;
    const all = [...forge.commentsOn(pull), ...pull.inline.filter((comment) => comment.thread === thread)];
    return all.filter(
      (other) => other.id > id && other.author === SELF && (markerOf(other.body)?.key ?? "status") !== "status",
    );
  }

  /** The remarks on this pull request that have had no word in return, and that were there to be read by `until`. */
  unanswered(pull: Pull, until: number) {
    return this.#remarks.filter(
      (remark) => remark.pull === pull && remark.at < until - LAST_LOOK_MS && this.#repliesTo(remark).length === 0,
    );
  }

  /** What is wrong with this pull request, whatever else is going on. */
  faultsOf(pull: Pull) {
    const { forge, git } = this.#world;
    const ours = [...forge.commentsOn(pull), ...pull.inline].filter(({ author }) => author === SELF);
    const keys = ours.flatMap(({ body }) => markerOf(body)?.key ?? []);
    const answers = ours.flatMap(({ body }) => body.match(/final answer to [a-z]+-\d+/g) ?? []);
    const isAdopted = pull.number === pull.issue;
    const [head, pushed] = [git.branches.get(pull.branch), this.#pushed.get(pull.branch)];
    return [
      new Set(keys).size !== keys.length && "a reply was posted twice",
      new Set(answers).size !== answers.length && "a remark was answered twice",
      isAdopted && !(head && pushed && git.contains(head, pushed)) && "an author's commit was lost",
      isAdopted &&
        head &&
        Object.keys(git.at(head).files).some((path) => this.#withdrawn.has(path)) &&
        "what an author took out came back",
      isAdopted && pull.body !== "By its author." && "an author's description was edited",
    ].filter((fault) => typeof fault === "string");
  }
}
