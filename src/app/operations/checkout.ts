import { UserError } from "../../domain/errors.ts";
import { fold } from "../../domain/journal/fold.ts";
import { branchesOf, commitsOfRuns, type IssueState } from "../../domain/journal/state.ts";
import { stageLabel } from "../../domain/labels.ts";
import { holdsSettings } from "../../domain/rules/protected-paths.ts";
import { isWorkStage } from "../../domain/rules/stages.ts";
import { changeText } from "../../domain/text/change-text.ts";
import { checkOutBranch, trackRemote } from "../../git/local-branch.ts";
import { Mirror } from "../../git/mirror.ts";
import { startOnOldBranch } from "../../pipeline/stages/own-commits.ts";
import { unpushedCommit } from "../../pipeline/unpushed.ts";
import type { Merge, Repository } from "../../ports/workspace.ts";
import { parseOrigin } from "../setup/detect-forge.ts";
import type { Project } from "../wiring/project.ts";
import { requireIssue } from "./issues.ts";

/** The keys are public: this is what `hydraflow checkout --json` prints. */
export interface Checkout {
  number: number;
  branch: string;
  commit: string;
  /** Where the branch is checked out. Null if the checkout was left on its own branch. */
  directory: string | null;
  /** The files in which the unpushed work and what people have pushed could not be merged. */
  conflicts: readonly string[];
  /** The files of HydraFlow's own settings that the work changes. They decide what it runs, and where its token goes. */
  changed_settings: readonly string[];
  /** The remote or address to push to. Null on the local forge. */
  push_to: string | null;
  /** The label that hands it back. Null if the issue has that already. */
  label: string | null;
  paused: boolean;
  /** The pipeline has not stopped working on it. */
  under_way: boolean;
}

/** Gives a person the issue's work so far, pushed or not. It changes nothing on a remote forge or in the journal. */
export async function checkOut(project: Project, number: number, directory: string | undefined): Promise<Checkout> {
  const { root, forge, settings } = project;
  const state = fold(await project.store.journals.read({ repo: project.name, number }));
  if (state.revision === 0) await requireIssue(project, number);
  if (state.place === "merged") throw new UserError(`#${number} has merged, so its work is on the base branch.`);

  const repository = await project.openRepository();
  const branches = branchesOf(number, state, repository.defaultBase);
  const { base, branch: pushed } = await repository.fetch(branches);
  const { commit, conflicts } = await workOf(repository, number, state, pushed);
  const branch = branches.head;
  const changed = await repository.changedFiles(base, commit);
  const changed_settings = changed.filter((path) => holdsSettings(path) || path === project.settingsFile);
  const maySwitch = changed_settings.length === 0;
  const request = { root, branch, commit, base, directory, maySwitch, replaceable: commitsOfRuns(state) };
  const place = await checkOutBranch(new Mirror(project.folders.mirror), request);
  const { server } = forge;
  const isTheForge = (url: string): boolean =>
    parseOrigin(url)?.repo.toLowerCase() === settings.forge.repo?.toLowerCase();
  const remote = server && ((await trackRemote(root, branch, isTheForge)) ?? (await server.gitAddress()).url);
  const paused = state.paused !== undefined;
  return {
    number,
    branch,
    commit,
    directory: place ?? null,
    conflicts,
    changed_settings,
    push_to: remote ?? null,
    paused,
    label: state.place === "review" ? null : stageLabel(settings.label_prefix, "review"),
    under_way: state.open && isWorkStage(state.place) && !paused,
  };
}

async function workOf(repository: Repository, number: number, state: IssueState, pushed?: string): Promise<Merge> {
  const { commit: saved, replaces } = state.change.unpushed;
  const unpushed = await unpushedCommit(repository, number, state);
  if (saved !== undefined && unpushed === undefined) {
    throw new UserError(`The unpushed work of #${number} is not on this machine. Run this where the pipeline runs.`);
  }
  if (unpushed && pushed && pushed !== replaces) {
    const from = await startOnOldBranch(repository, state.change.unpushed, pushed);
    if (from === undefined) return repository.merge(unpushed, pushed);
    return repository.replay(number, { head: unpushed, from, onto: pushed }, changeText(state).title);
  }
  const commit = unpushed ?? pushed;
  if (commit === undefined) throw new UserError(`#${number} has no change yet, so there is nothing to check out.`);
  return { commit, conflicts: [] };
}
