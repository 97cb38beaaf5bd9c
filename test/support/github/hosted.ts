import type { Person, RemoteRepository, Review } from "../remote.ts";
import type { HostedGit } from "./bare-git.ts";
import { type CheckDetails, setCheckRun, setStatus, suiteOf } from "./checks.ts";
import { type CheckRun, found, type MergeMethod, type Role, type Rules } from "./model.ts";
import { addReview, inlineOf, merge, openPull, replyInThread } from "./pulls.ts";
import type { Push, Repository } from "./repository.ts";
import type { Server } from "./server.ts";
import { upload } from "./uploads.ts";
import { watchDeliveries } from "./webhooks.ts";
import { type RunControls, startWorkflow, type Workflow } from "./workflows.ts";

export interface RepositoryOptions {
  repo?: string;
  /** In the first commit, beside README.md. */
  files?: Record<string, string>;
  options?: Partial<Repository["options"]>;
  /** In place of a real bare repository. */
  git?: HostedGit;
}

const VERDICTS = { approved: "APPROVED", changes: "CHANGES_REQUESTED", commented: "COMMENTED" } as const;

function personIn(repo: Repository, login: string) {
  const commentOn = (number: number, id: number) => found(repo.issue(number).comments.find((each) => each.id === id));
  const person: Omit<Person, "openPull"> = {
    login,
    /** Labels are applied in the author's name whatever their access, as an issue template does. */
    async file({ title, body = "", labels = [] }) {
      const issue = repo.createIssue(login, title, body);
      for (const name of labels) repo.addLabel(issue, login, name);
      return issue.number;
    },
    comment: async (number, body) => repo.comment(repo.issue(number), login, body).id,
    editComment: async (number, id, body) => void repo.comment(repo.issue(number), login, body, commentOn(number, id)),
    deleteComment: async (number, id) => repo.deleteComment(repo.issue(number), login, commentOn(number, id)),
    async attach(number, name, content, id) {
      const [issue, link] = [repo.issue(number), upload(repo, name, content)];
      if (id) repo.comment(issue, login, `${commentOn(number, id).body}\n${link}`, commentOn(number, id));
      else repo.edit(issue, login, { body: `${issue.body}\n${link}` });
      return link;
    },
    close: async (number, reason) => repo.setState(repo.issue(number), login, "closed", reason),
    block: async (number, blocker, where) => repo.setBlocked(repo.issue(number), true, blocker, where),
    unblock: async (number, blocker, where) => repo.setBlocked(repo.issue(number), false, blocker, where),
    edit: async (number, text) => repo.edit(repo.issue(number), login, text),
    label: async (number, name) => repo.addLabel(repo.issue(number), login, name),
    review: async (number, { state, body, inline }: Review) =>
      addReview(repo, repo.pull(number), login, VERDICTS[state], body, inline),
    async push(branch, files) {
      const commit = repo.git.commit(repo.branches.get(branch) ?? repo.branches.get("main"), files, login);
      repo.setBranch(branch, commit, login);
      return commit;
    },
  };
  return {
    ...person,
    /** Returns a link in Markdown, for a text that is yet to be written. */
    upload: (name: string, content: string | Uint8Array) => upload(repo, name, content),
    unlabel: async (number: number, name: string) => repo.removeLabel(repo.issue(number), login, name),
    reopen: async (number: number) => repo.setState(repo.issue(number), login, "open"),
    openPull: async (head: string, { title = "Change files", body = "", base = "main", draft = false } = {}) =>
      openPull(repo, login, { head, base, title, body, draft }).number,
    /** In the thread of the pull request's first line comment. */
    reply: async (number: number, body: string) =>
      void replyInThread(repo, repo.pull(number), login, inlineOf(repo.pull(number))[0].id, body),
    merge: async (number: number, method: MergeMethod = "squash") =>
      merge(repo, repo.pull(number), login, { merge_method: method }),
  };
}

/** Creates a repository on the server, with the people and controls that act on it. */
export function hostRepository(
  server: Server,
  { repo: name = "acme/shop", files, options, git }: RepositoryOptions = {},
) {
  const repo = server.createRepository(name, files, git);
  Object.assign(repo.options, options);
  const tokens = { maintainer: server.createToken("maintainer"), outsider: server.createToken("outsider") };

  const shared = {
    settings: { kind: "github" as const, repo: name, api_url: server.apiUrl },
    token: server.createToken("pipeline"),
    maintainer: personIn(repo, "maintainer"),
    outsider: personIn(repo, "outsider"),
    tokenOf: (login) => tokens[login],
    setStatus: async (commit, context, state) => setStatus(repo, commit, context, state),
    /** Classic branch protection on `main`. */
    async protect(rules: Rules) {
      repo.protection = rules;
    },
    inspect: async (...args) => repo.git.run(args),
  } satisfies RemoteRepository;

  return {
    ...shared,
    /** The state itself, to look at or to change: `state.issue(1).labels`, `state.pull(2).pull.draft`. */
    state: repo,
    bot: personIn(repo, "helper[bot]"),
    person(login: string, role: Role) {
      repo.roles.set(login, role);
      return personIn(repo, login);
    },
    /** A ruleset on `main`. Admins may bypass it unless `enforceAdmins` is set. */
    setRuleset(rules: Rules) {
      repo.ruleset = rules;
    },
    /** A new run in a new suite. It is queued, and has no check run until a job is given a state. */
    startWorkflow: (commit: string, workflow?: Workflow) => startWorkflow(repo, commit, workflow),
    /** A workflow that these actions on a pull request start, such as `opened`, `edited`, `labeled` or `reopened`. */
    onPullRequest(actions: string[], workflow: Workflow, hook: (run: RunControls, action: string) => unknown) {
      repo.pullHooks.push(
        (action, head) => actions.includes(action) && hook(startWorkflow(repo, head, workflow), action),
      );
    },
    /** GitHub makes a suite for each App that may write checks. It stays queued if the App writes none. */
    addIdleSuite: (commit: string, app: string) => void suiteOf(repo, commit, app),
    /** A job of the commit's latest run of the workflow `CI`, unless `details` names another app. Returns its id. */
    setCheckRun: (commit: string, check: string, state: CheckRun["state"], details?: CheckDetails) =>
      setCheckRun(repo, commit, check, state, details).id,
    /** Without a hook, a job that is run again stays queued. */
    onRerun(hook: (job: CheckRun) => unknown) {
      repo.rerunHook = hook;
    },
    /** Called for each branch that moves, before the pusher gets an answer. */
    onPush: (hook: (push: Push) => unknown) => void repo.pushHooks.push(hook),
    /** Merges what is in the merge queue, or throws it out. */
    runMergeQueue(outcome: "merge" | "eject" = "merge") {
      for (const issue of repo.pulls()) {
        const login = issue.pull.queuedBy;
        issue.pull.queuedBy = undefined;
        if (login && outcome === "merge") merge(repo, issue, login, { merge_method: "squash" }, true);
      }
    },
    webhooks: (target: { secret: string; url?: string }) => watchDeliveries(repo, target),
  };
}
