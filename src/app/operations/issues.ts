import { checkBody, checkLabel, checkTitle } from "../../config/issue-input.ts";
import { type AttachedFile, commentText } from "../../domain/attached-files.ts";
import { BRANCH_PREFIX } from "../../domain/branches.ts";
import { kindOf, UncertainWrite, UsageError, UserError } from "../../domain/errors.ts";
import type { Issue, NewAttachment, NewIssue, PullRequest } from "../../domain/issue.ts";
import { fold } from "../../domain/journal/fold.ts";
import { earliestStage, stageLabel } from "../../domain/labels.ts";
import type { Stage } from "../../domain/rules/stages.ts";
import { isTrusted } from "../../pipeline/sync/trust.ts";
import type { Project } from "../wiring/project.ts";
import { filesOf, warnOfLimits, withAttachments } from "./attachments.ts";

export interface IssueView {
  number: number;
  title: string;
  body: string;
  state: "open" | "closed";
  stage: Stage | null;
  labels: readonly string[];
  attachments: readonly AttachedFile[];
  comments: readonly { id: number; author: string; body: string; attachments: readonly AttachedFile[] }[];
  pull_request: Omit<PullRequest, "head"> | null;
}

export interface IssueEdit {
  title?: string;
  body?: string;
  addLabels: readonly string[];
  removeLabels: readonly string[];
}

/** Files the issues, all validated first. One with no stage label starts at triage. */
export async function fileIssues(project: Project, issues: readonly NewIssue[]): Promise<readonly number[]> {
  const prefix = project.settings.label_prefix;
  const checked = issues.map((issue) => {
    const labels = issue.labels.map((label) => checkLabel(label));
    return {
      title: checkTitle(issue.title),
      ...withAttachments(project, checkBody(issue.body), issue.attachments),
      labels: earliestStage(prefix, labels) ? labels : [...labels, stageLabel(prefix, "triage")],
    };
  });
  const numbers = await project.forge.createIssues(checked).catch(markUncertain);
  for (const { attachments } of issues) warnOfLimits(project, attachments);
  return numbers;
}

export async function commentOn(
  project: Project,
  number: number,
  text: string,
  files: readonly NewAttachment[] = [],
): Promise<number> {
  const { body, attachments } = withAttachments(project, checkBody(commentText(text, files)), files);
  if (body.trim() === "") throw new UsageError("The comment is empty.");
  const id = await project.forge.createComment(number, body, attachments).catch(markUncertain);
  warnOfLimits(project, files);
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

export async function closeIssue({ forge, log }: Project, number: number, { notPlanned = false } = {}): Promise<void> {
  await forge.closeIssue(number, notPlanned ? "not_planned" : "completed");
  if (notPlanned && (await forge.readIssue(number))?.closedAs !== "not_planned") {
    log.warn(
      "The forge did not record that the issue is not planned, so those that it blocks may go on. On Gitea, label it `wontfix`.",
    );
  }
}

export function reopenIssue({ forge }: Project, number: number): Promise<void> {
  return forge.reopenIssue(number);
}

export async function showIssue(project: Project, number: number): Promise<IssueView> {
  const issue = await requireIssue(project, number);
  const { title, body, state, labels, comments } = issue;
  const files = await filesOf(project, issue);
  if (files.error) project.log.warn(files.error);
  const { branches } = fold(await project.store.journals.read({ repo: project.name, number })).change;
  const { head = `${BRANCH_PREFIX}${number}`, base = project.settings.base_branch } = branches ?? {};
  const pull = await project.forge.findPullRequest(head, base);
  return {
    ...{ number, title, body, state },
    stage: earliestStage(project.settings.label_prefix, labels) ?? null,
    labels,
    attachments: files.of(),
    comments: comments.map(({ id, author, body }) => ({ id, author, body, attachments: files.of(id) })),
    pull_request: pull ? { number: pull.number, state: pull.state, branch: pull.branch } : null,
  };
}

export class NoSuchIssue extends UserError {}

export async function requireIssue({ forge }: Project, number: number): Promise<Issue> {
  const issue = await forge.readIssue(number);
  if (!issue) throw new NoSuchIssue(`There is no issue ${number}. \`hydraflow status --all\` lists them.`);
  return issue;
}
