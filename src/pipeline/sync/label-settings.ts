import { isDeepStrictEqual } from "node:util";
import type { Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import { branchesOf, headOf, type IssueState } from "../../domain/journal/state.ts";
import { hasLabel, sameLabel } from "../../domain/labels.ts";
import { resumePlace } from "../../domain/people/directives.ts";
import { codeSpan } from "../../domain/text/format.ts";
import type { Pipeline } from "../pipeline.ts";
import { isTrusted } from "./trust.ts";

type Reader = Pick<Pipeline, "settings" | "forge">;

/** The labels of `by_label` that count for the issue now, and the base that they name. */
export async function readLabelSettings(
  reader: Reader,
  state: IssueState,
  issue: Issue,
): Promise<{ labels: string[]; base: string | undefined }> {
  const labels: string[] = [];
  let base: string | undefined;
  for (const [label, own] of Object.entries(reader.settings.by_label)) {
    if (!(await counts(reader, label, hasLabel(state.settingLabels, label), issue))) continue;
    labels.push(label);
    base = own.base_branch ?? base;
  }
  // A pull request's base is its author's to choose.
  return { labels, base: issue.isPullRequest ? undefined : base };
}

/** The last trusted person to touch the label decides, so nobody else can lift a restriction by removing it. */
async function counts(reader: Reader, label: string, counted: boolean, issue: Issue): Promise<boolean> {
  const mayDecide = async (login: string): Promise<boolean> =>
    login === (await reader.forge.self()) || isTrusted(reader, login);
  const changes = issue.history.filter((change) => "label" in change && sameLabel(change.label, label));
  // A label with no history, as on an imported issue, is taken to be its author's.
  if (changes.length === 0) return hasLabel(issue.labels, label) && (counted || mayDecide(issue.author));
  for (const { kind, actor } of changes.toReversed()) {
    const applies = kind === "labelled";
    if (applies === counted || (await mayDecide(actor))) return applies;
  }
  return counted;
}

/** What has changed in those labels, and what follows from another base. */
export async function labelEvents(pipeline: Pipeline, state: IssueState, issue: Issue): Promise<Event[]> {
  const { labels, base } = await readLabelSettings(pipeline, state, issue);
  const event: Event = { type: "label_settings", labels, base };
  if (base === state.labelBase) return isDeepStrictEqual(labels, state.settingLabels) ? [] : [event];

  const { defaultBase } = pipeline.repository;
  const [from, to] = [branchesOf(issue.number, state, defaultBase).base, base ?? defaultBase];
  if (from === to || state.place === "merged") return [event];
  const reason = `Its base is now ${codeSpan(to)}, and no longer ${codeSpan(from)}.`;
  const events: Event[] = [event];
  if (state.change.branches || headOf(state.change)) events.push({ type: "base_changed", from, to });
  if (["plan", "implement", "review"].includes(state.pass.stage)) events.push({ type: "plan_outdated", reason });
  if (state.stay.hold?.cause === "missing_base") events.push({ type: "moved", to: resumePlace(state), reason });
  return events;
}
