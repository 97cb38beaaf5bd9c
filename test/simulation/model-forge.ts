import type { Comment, HistoryEntry, Issue, NewIssue, PullRequest } from "../../src/domain/issue.ts";
import type { Check, Reviews } from "../../src/domain/pull-request.ts";
import type { Forge, MergeRequest } from "../../src/ports/forge.ts";
import type { ForgeServer } from "../../src/ports/forge-server.ts";
import type { ModelGit } from "./model-git.ts";

export const SELF = "pipeline";

interface Pull extends PullRequest, Reviews {
  issue: number;
  body: string;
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
  onRerun: (commit: string) => void = () => {};

  constructor(
    readonly git: ModelGit,
    readonly now: () => number,
  ) {}

  nextId = () => ++this.#id;
  issue = (number: number) => this.versions.get(number)?.at(-1) as Issue;
  issues = () => [...this.versions.keys()].map(this.issue);
  openPull = (issue: number) => this.pulls.find((pull) => pull.issue === issue && pull.state === "open");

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

  label(actor: string, number: number, label: string, on: boolean) {
    const { labels } = this.issue(number);
    if (labels.includes(label) === on) return;
    const change = this.#change(actor, { kind: on ? "labelled" : "unlabelled", label });
    this.#update(number, { labels: on ? [...labels, label] : labels.filter((other) => other !== label) }, [change]);
  }

  setState(actor: string, number: number, state: Issue["state"]) {
    if (this.issue(number).state === state) return;
    this.#update(number, { state }, [this.#change(actor, { kind: state === "open" ? "reopened" : "closed" })]);
  }

  edit = (number: number, text: Partial<Issue>) => this.#update(number, text);

  comment(author: string, number: number, body: string) {
    const comment: Comment = { id: this.nextId(), author, bot: false, body, at: this.now() };
    this.#update(number, { comments: [...this.issue(number).comments, comment] });
    return comment.id;
  }

  /** A squash merge, or false where it conflicts. */
  land(pull: Pull) {
    const { commit, conflicts } = this.git.merge(this.git.base, pull.head);
    if (conflicts.length > 0) return false;
    this.git.setBranch("main", this.git.commit(this.git.at(commit).files, [this.git.base]));
    pull.state = "merged";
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
      readPullRequest: async (number) => this.#view(this.pulls[number - 1]),
      ensurePullRequest: async ({ head: branch }, { body }) => {
        const issue = Number(branch.split("-").at(-1));
        const head = this.git.branches.get(branch);
        if (head === undefined) throw new Error(`There is no branch ${branch}.`);
        const fresh = {
          number: this.pulls.length + 1,
          state: "open" as const,
          issue,
          branch,
          head,
          body,
          reviews: [],
          inline: [],
        };
        if (!this.openPull(issue)) this.pulls.push(fresh);
        return this.#view(this.openPull(issue) as Pull);
      },
      editDescription: async (number, edit) => {
        const pull = this.pulls[number - 1];
        pull.body = edit(pull.body);
      },
      merge: async (request) => {
        const pull = this.pulls[request.pullRequest - 1];
        if (pull.state === "merged") return { kind: "merged" };
        if (pull.state === "closed" || pull.head !== request.head || this.git.base !== request.base)
          return { kind: "moved" };
        this.onMerge(pull, request);
        return this.land(pull) ? { kind: "merged" } : { kind: "refused", reason: "It conflicts." };
      },
      deleteBranch: async (branch, head) =>
        void (this.git.branches.get(branch) === head && this.git.branches.delete(branch)),
    };
  }

  server(): Partial<ForgeServer> {
    return {
      editedSince: async () => false,
      readDiscussion: async (number) => ({ comments: [], inline: [], reviews: this.pulls[number - 1].reviews }),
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
