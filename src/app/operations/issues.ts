import { checkBody, checkLabel, checkTitle } from "../../config/issue-input.ts";
import { BRANCH_PREFIX } from "../../domain/branches.ts";
import { kindOf, UncertainWrite, UsageError, UserError } from "../../domain/errors.ts";
import type { Issue, NewIssue, PullRequest } from "../../domain/issue.ts";
import { fold } from "../../domain/journal/fold.ts";
import { earliestStage, stageLabel } from "../../domain/labels.ts";
import type { Stage } from "../../domain/rules/stages.ts";
import { isTrusted } from "../../pipeline/sync/trust.ts";
import type { Project } from "../wiring/project.ts";

export interface IssueView {
  number: number;
  title: string;
  body: string;
  state: "open" | "closed";
  stage: Stage | null;
  labels: readonly string[];
  comments: readonly { id: number; author: string; body: string }[];
  pull_request: Omit<PullRequest, "head"> | null;
}

export interface IssueEdit {
  title?: string;
  body?: string;
  addLabels: readonly string[];
  removeLabels: readonly string[];
}

/** Files the issues, all validated first. One with no stage label starts at triage. */
export function fileIssues({ forge, settings }: Project, issues: readonly NewIssue[]): Promise<readonly number[]> {
  const prefix = settings.label_prefix;
  const checked = issues.map((issue) => {
    const labels = issue.labels.map((label) => checkLabel(label));
    return {
      title: checkTitle(issue.title),
      body: checkBody(issue.body),
      labels: earliestStage(prefix, labels) ? labels : [...labels, stageLabel(prefix, "triage")],
    };
  });
  return forge.createIssues(checked).catch(markUncertain);
}

export async function commentOn(project: Project, number: number, body: string): Promise<number> {
  if (body.trim() === "") throw new UsageError("The comment is empty.");
  const id = await project.forge.createComment(number, checkBody(body)).catch(markUncertain);
  const unheard = await whyUnheard(project);
  if (unheard) project.log.warn(unheard);
  return id;
}

function markUncertain(error: unknown): never {
  throw error instanceof UserError && kindOf(error) === "passing" ? new UncertainWrite(error.message) : error;
}

export async function whyUnheard(project: Project): Promise<string | undefined> {
  const self = await project.forge.self();
  if (await isTrusted(project, self)) return undefined;
  return `The pipeline ignores comments by ${self}, who is not in human_steering_authorized_users.`;
}

export async function editIssue(project: Project, number: number, edit: IssueEdit): Promise<void> {
  const { forge } = project;
  const title = edit.title === undefined ? undefined : checkTitle(edit.title);
  const body = edit.body === undefined ? undefined : checkBody(edit.body);
  const added = edit.addLabels.map((label) => checkLabel(label));
  await requireIssue(project, number);
  if (title !== undefined || body !== undefined) await forge.editIssue(number, { title, body });
  // Added first, so that a running pipeline never sees the issue without a stage.
  if (added.length > 0) await forge.addLabels(number, added);
  for (const label of edit.removeLabels) await forge.removeLabel(number, label);
}

export function closeIssue({ forge }: Project, number: number): Promise<void> {
  return forge.closeIssue(number, "completed");
}

export function reopenIssue({ forge }: Project, number: number): Promise<void> {
  return forge.reopenIssue(number);
}

export async function showIssue(project: Project, number: number): Promise<IssueView> {
  const { title, body, state, labels, comments } = await requireIssue(project, number);
  const { branches } = fold(await project.store.journals.read({ repo: project.name, number })).change;
  const { head = `${BRANCH_PREFIX}${number}`, base = project.settings.base_branch } = branches ?? {};
  const pull = await project.forge.findPullRequest(head, base);
  return {
    ...{ number, title, body, state },
    stage: earliestStage(project.settings.label_prefix, labels) ?? null,
    labels,
    comments: comments.map((comment) => ({ id: comment.id, author: comment.author, body: comment.body })),
    pull_request: pull ? { number: pull.number, state: pull.state, branch: pull.branch } : null,
  };
}

export class NoSuchIssue extends UserError {}

export async function requireIssue({ forge }: Project, number: number): Promise<Issue> {
  const issue = await forge.readIssue(number);
  if (!issue) throw new NoSuchIssue(`There is no issue ${number}. \`hydraflow status --all\` lists them.`);
  return issue;
}
