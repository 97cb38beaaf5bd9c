import { isDeepStrictEqual } from "node:util";
import type { Issue } from "../../domain/issue.ts";
import type { Event, EventOf } from "../../domain/journal/events.ts";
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
): Promise<EventOf<"label_settings">> {
  const { by_label: configured } = reader.settings;
  // To delete an entry from the settings must not send the backports under way to the usual base.
  const dropped = state.settingLabels.filter((label) => state.labelBase && !hasLabel(Object.keys(configured), label));
  const entries = [
    ...dropped.map((label) => [label, { base_branch: state.labelBase }] as const),
    ...Object.entries(configured),
  ];
  const [labels, ignored]: [string[], string[]] = [[], []];
  let base: string | undefined;
  for (const [label, own] of entries) {
    if (await counts(reader, label, state, issue)) {
      labels.push(label);
      base = own.base_branch ?? base;
    } else if (hasLabel(issue.labels, label)) ignored.push(label);
  }
  // A pull request's base is its author's to choose.
  return { type: "label_settings", labels, ignored, base: issue.isPullRequest ? undefined : base };
}

/** The last trusted person to touch the label decides, so nobody else can lift a restriction by removing it. */
async function counts(reader: Reader, label: string, state: IssueState, issue: Issue): Promise<boolean> {
  const mayDecide = async (login: string): Promise<boolean> =>
    login === (await reader.forge.self()) || isTrusted(reader, login);
  const counted = hasLabel(state.settingLabels, label);
  const changes = issue.history.filter((change) => "label" in change && sameLabel(change.label, label));
  const last = changes.at(-1);
  // A label with no history, as on an imported issue, is taken to be its author's.
  if (!last) return hasLabel(issue.labels, label) && (counted || mayDecide(issue.author));
  // What has been judged stands, even if that person has since lost their access.
  if (last.id <= state.forge.cursor && (last.kind === "labelled") === counted) return counted;
  for (const { kind, actor } of changes.toReversed()) if (await mayDecide(actor)) return kind === "labelled";
  return counted;
}

/** What has changed in those labels, and what follows from another base. */
export function labelEvents(
  state: IssueState,
  event: EventOf<"label_settings">,
  issue: number,
  defaultBase: string,
): Event[] {
  const { labels, ignored, base } = event;
  const isKnown = isDeepStrictEqual([labels, ignored], [state.settingLabels, state.ignoredLabels]);
  if (base === state.labelBase) return isKnown ? [] : [event];

  const [from, to] = [branchesOf(issue, state, defaultBase).base, base ?? defaultBase];
  // A revert goes to the base that has the change.
  if (from === to || state.place === "merged" || state.change.revert) return [event];
  const reason = `Its base is now ${codeSpan(to)}, and no longer ${codeSpan(from)}.`;
  const events: Event[] = [event];
  if (state.change.branches || headOf(state.change)) events.push({ type: "base_changed", from, to });
  if (["plan", "implement", "review"].includes(state.pass.stage)) events.push({ type: "plan_outdated", reason });
  if (state.stay.hold?.cause === "missing_base") events.push({ type: "moved", to: resumePlace(state), reason });
  return events;
}
