import type { Comment, HistoryEntry, Issue, NewIssue, PullRequest } from "../../src/domain/issue.ts";
import type { Check, LineComment, Review } from "../../src/domain/pull-request.ts";
import type { BatchMerger, Forge, MergeRequest } from "../../src/ports/forge.ts";
import type { ForgeServer } from "../../src/ports/forge-server.ts";
import type { ModelGit } from "./model-git.ts";

export const SELF = "pipeline";

/** The pipeline's own pull requests are numbered from here, clear of the issues. An adopted one is an issue too. */
const FIRST_PULL = 101;

export interface Pull extends PullRequest {
  issue: number;
  endedAt?: number;
  mergeCommit?: string;
  title: string;
  body: string;
  comments: Comment[];
  reviews: Review[];
  inline: LineComment[];
}

/** A forge that keeps every version of each issue, so that it can answer as a lagging replica would. */
export class ModelForge {
  readonly versions = new Map<number, Issue[]>();
  readonly pulls: Pull[] = [];
  readonly checks = new Map<string, Check>();
  readonly #log: number[] = [];
  #id = 0;
  /** How many milliseconds this read lags behind. */
  lag: () => number = () => 0;
  onMerge: (pull: Pull, request: MergeRequest) => void = () => {};
  onMerged: (pull: Pull) => void = () => {};
  onRerun: (commit: string) => void = () => {};

  constructor(
    readonly git: ModelGit,
    readonly now: () => number,
    readonly firstPull = FIRST_PULL,
  ) {}

  nextId = () => ++this.#id;
  issue = (number: number) => this.versions.get(number)?.at(-1) as Issue;
  issues = () => [...this.versions.keys()].map(this.issue);
  openPull = (issue: number) => this.pulls.find((pull) => pull.issue === issue && pull.state === "open");
  pull = (number: number) => this.pulls.find((pull) => pull.number === number) as Pull;
  /** The plain comments on a pull request. */
  commentsOn = (pull: Pull) => (pull.number === pull.issue ? this.issue(pull.issue).comments : pull.comments);

  #update(number: number, change: Partial<Issue>, history: HistoryEntry[] = []) {
    const before = this.issue(number);
    const issue = { ...before, ...change, history: [...before.history, ...history], updatedAt: this.now() };
    this.versions.get(number)?.push({ ...issue, version: String(this.nextId()), commentCount: issue.comments.length });
    this.#log.push(number);
  }

  #change = (actor: string, what: object) => ({ id: this.nextId(), actor, at: this.now(), ...what }) as HistoryEntry;

  file(author: string, { title, body, labels }: NewIssue) {
    const number = this.versions.size + 1;
    const empty = { state: "open" as const, labels: [], comments: [], history: [], updatedAt: this.now() };
    this.versions.set(number, [{ number, title, body, author, ...empty }]);
    this.#update(
      number,
      { labels },
      labels.map((label) => this.#change(author, { kind: "labelled", label })),
    );
    this.versions.get(number)?.shift();
    return number;
  }

  /** Someone's own pull request, of a branch that is there. */
  propose(author: string, branch: string) {
    const text = { title: "Bump it", body: "By its author." };
    const number = this.file(author, { ...text, labels: [] });
    this.versions.set(number, [{ ...this.issue(number), isPullRequest: true }]);
    this.#open({ number, issue: number, branch, ...text });
    return number;
  }

  #open(pull: Pick<Pull, "number" | "issue" | "branch" | "title" | "body">) {
    const head = this.git.branches.get(pull.branch);
    if (head === undefined) throw new Error(`There is no branch ${pull.branch}.`);
    this.pulls.push({ ...pull, state: "open", head, comments: [], reviews: [], inline: [] });
  }

  endPull(pull: Pull, state: "merged" | "closed") {
    Object.assign(pull, { state, endedAt: this.now() });
    if (pull.number === pull.issue) this.setState("maintainer", pull.issue, "closed");
  }

  written = (author: string, body: string) => ({ id: this.nextId(), author, bot: false, body, at: this.now() });

  commentInThread(pull: Pull, author: string, thread: string, body: string) {
    const place = { path: thread, line: 1, hunk: "+a line", thread, review: undefined };
    pull.inline.push({ ...this.written(author, body), ...place });
  }

  label(actor: string, number: number, label: string, on: boolean) {
    const { labels } = this.issue(number);
    if (labels.includes(label) === on) return;
    const change = this.#change(actor, { kind: on ? "labelled" : "unlabelled", label });
    this.#update(number, { labels: on ? [...labels, label] : labels.filter((other) => other !== label) }, [change]);
  }

  setState(actor: string, number: number, state: Issue["state"]) {
    const own = this.pull(number);
    if (this.issue(number).state === state || (own?.state === "merged" && state === "open")) return;
    if (own && own.state !== "merged") Object.assign(own, { state, head: this.git.branches.get(own.branch) });
    this.#update(number, { state }, [this.#change(actor, { kind: state === "open" ? "reopened" : "closed" })]);
  }

  edit = (number: number, text: Partial<Issue>) => this.#update(number, text);

  comment(author: string, number: number, body: string) {
    const comment = this.written(author, body);
    if (this.versions.has(number)) this.#update(number, { comments: [...this.issue(number).comments, comment] });
    else this.pull(number).comments.push(comment);
    return comment.id;
  }

  /** A squash merge, or false where it conflicts. */
  land(pull: Pull) {
    const { commit, conflicts } = this.git.merge(this.git.base, pull.head);
    if (conflicts.length > 0) return false;
    this.git.setBranch("main", this.git.commit(this.git.at(commit).files, [this.git.base]));
    pull.mergeCommit = this.git.base;
    this.endPull(pull, "merged");
    return true;
  }

  #read(number: number) {
    const lag = this.lag();
    const versions = this.versions.get(number);
    return versions?.findLast(({ updatedAt }) => updatedAt <= this.now() - lag) ?? versions?.[0];
  }

  #view = ({ number, state, branch, head }: Pull) => ({ number, state, branch, head });

  port(): Omit<Forge, "self" | "server"> {
    return {
      canWrite: async (login) => login !== "outsider",
      changes: async (cursor) => ({
        cursor: String(this.#log.length),
        issues:
          cursor === undefined
            ? this.issues().filter(({ state }) => state === "open")
            : [...new Set(this.#log.slice(Number(cursor)))].map(this.issue),
      }),
      listIssues: async (since) =>
        this.issues().filter(({ state, updatedAt }) => state === "open" || updatedAt >= since),
      readIssue: async (number) => this.#read(number),
      createIssues: async (issues) => issues.map((issue) => this.file(SELF, issue)),
      editIssue: async (number, text) => this.edit(number, text),
      closeIssue: async (number) => this.setState(SELF, number, "closed"),
      reopenIssue: async (number) => this.setState(SELF, number, "open"),
      addLabels: async (number, labels) => {
        for (const label of labels) this.label(SELF, number, label, true);
      },
      removeLabel: async (number, label) => this.label(SELF, number, label, false),
      createComment: async (number, body) => this.comment(SELF, number, body),
      editComment: async (number, id, body) =>
        this.#update(number, {
          comments: this.issue(number).comments.map((one) => (one.id === id ? { ...one, body } : one)),
        }),
      findPullRequest: async (branch) => this.pulls.findLast((pull) => pull.branch === branch),
      readPullRequest: async (number) => {
        const { title, body, mergeCommit } = this.pull(number);
        return { ...this.#view(this.pull(number)), title, body, mergeCommit, base: "main", fromFork: false };
      },
      ensurePullRequest: async ({ head: branch }, text) => {
        const issue = Number(branch.split("-").at(-1));
        if (!this.openPull(issue)) this.#open({ number: this.firstPull + this.pulls.length, issue, branch, ...text });
        return this.#view(this.openPull(issue) as Pull);
      },
      listAttachments: async () => [],
      editPullRequest: async (number, edit) => void Object.assign(this.pull(number), edit),
      merge: async (request) => {
        const pull = this.pull(request.pullRequest);
        if (pull.state === "merged") return { kind: "merged" };
        if (pull.state === "closed" || pull.head !== request.head || this.git.base !== request.base)
          return { kind: "moved" };
        this.onMerge(pull, request);
        if (!this.land(pull)) return { kind: "refused", reason: "It conflicts." };
        this.onMerged(pull);
        return { kind: "merged" };
      },
      deleteBranch: async (branch, head) =>
        void (this.git.branches.get(branch) === head && this.git.branches.delete(branch)),
    };
  }

  batches(): BatchMerger {
    return {
      readObstacle: async () => undefined,
      merge: async (requests, tree) => {
        const pulls = requests.map(({ pullRequest }) => this.pull(pullRequest));
        const isAsNamed = ({ head, base }: MergeRequest, index: number) =>
          pulls[index].state === "open" && pulls[index].head === head && this.git.base === base;
        if (!requests.every(isAsNamed)) return { kind: "moved" };
        for (const [index, pull] of pulls.entries()) {
          this.onMerge(pull, requests[index]);
          this.land(pull);
          this.onMerged(pull);
        }
        if (this.git.treeOf(this.git.base) !== tree) throw new Error("The batch gave other files than were checked.");
        return { kind: "merged" };
      },
    };
  }

  server(): Partial<ForgeServer> {
    return {
      defaultBranch: async () => "main",
      editedSince: async () => false,
      readDiscussion: async (number) => {
        const [pull, until] = [this.pull(number), this.now() - this.lag()];
        const shown = <T extends Comment>(all: readonly T[]) => all.filter(({ at }) => at <= until);
        return { comments: shown(this.commentsOn(pull)), inline: shown(pull.inline), reviews: [...pull.reviews] };
      },
      replyInThread: async (number, thread, body) => {
        this.commentInThread(this.pull(number), SELF, thread, body);
        return true;
      },
      requestReview: async () => {},
      readChecks: async (commit) => (this.checks.has(commit) ? [{ ...(this.checks.get(commit) as Check) }] : []),
      readProtection: async () => ({ required: [], state: "satisfied" }),
      rerun: async (checks) => {
        for (const [commit, check] of this.checks) if (checks.some(({ id }) => id === check.id)) this.onRerun(commit);
        return checks;
      },
      readLog: async () => "A test failed.",
    };
  }
}
