import type { Issue } from "../../domain/issue.ts";
import type { Event } from "../../domain/journal/events.ts";
import { fold } from "../../domain/journal/fold.ts";
import type { Epic, IssueState } from "../../domain/journal/state.ts";
import type { ChildState } from "../../domain/journal/values.ts";
import { earliestStage, epicChildLabel, stageLabel } from "../../domain/labels.ts";
import { childBody, childKey, childMarkerOf, childRequestKey } from "../../domain/rules/epic.ts";
import { askPerson, eventsOf, type Outcome } from "../../domain/rules/outcome.ts";
import { oneLine } from "../../domain/text/format.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { fileOnce } from "./filing.ts";

const MAX_TITLE = 255;

/** An epic needs no agent: its children are filed, and then followed until they are done. */
export async function updateEpic(pipeline: Pipeline, journal: Journal): Promise<void> {
  const { epic, open, paused, place, stay } = journal.state;
  if (!epic || !open || paused || (place !== "epic" && stay.hold?.cause !== "child")) return;
  if (epic.children.some((child) => child.number === undefined)) {
    await pipeline.store.withLease(leaseOf(pipeline, journal.number), () => fileChildren(pipeline, journal, epic));
  }
  for (const [index, { number, state }] of journal.state.epic?.children.entries() ?? []) {
    const now = number === undefined ? state : await childState(pipeline, number);
    if (number !== undefined && now !== state) await journal.append({ type: "child", index, number, state: now });
  }
  await passLabelsOn(pipeline, journal);
  for (const conclude of [reopenedChild, progress]) {
    await journal.update((state) => eventsOf(conclude(state), state, pipeline.settings, pipeline.clock.now()));
  }
}

async function fileChildren(pipeline: Pipeline, journal: Journal, epic: Epic): Promise<void> {
  const prefix = pipeline.settings.label_prefix;
  for (const [index, child] of epic.children.entries()) {
    if (child.number !== undefined) continue;
    const issue = {
      title: oneLine(child.title, MAX_TITLE),
      body: childBody(journal.number, epic, index),
      labels: [...(epic.labels ?? []), epicChildLabel(prefix), stageLabel(prefix, "plan")],
    };
    const number = await fileOnce(pipeline, journal, issue, {
      intent: { type: "filing", index },
      triedAt: child.triedAt,
    });
    if (number !== undefined) await journal.append({ type: "child", index, number, state: "open" });
  }
}

/** The work is done in the children, so that is where the epic's settings must hold. */
async function passLabelsOn({ forge }: Pipeline, journal: Journal): Promise<void> {
  const { epic, settingLabels: labels } = journal.state;
  const before = epic?.labels ?? [];
  const [added, removed] = [
    labels.filter((one) => !before.includes(one)),
    before.filter((one) => !labels.includes(one)),
  ];
  if (added.length + removed.length === 0) return;
  for (const { number, state } of epic?.children ?? []) {
    if (number === undefined || state !== "open") continue;
    if (added.length > 0) await forge.addLabels(number, added);
    for (const label of removed) await forge.removeLabel(number, label);
  }
  await journal.append({ type: "children_labelled", labels: [...labels] });
}

async function childState({ store, forge, repo, settings }: Pipeline, number: number): Promise<ChildState> {
  const known = (await store.journals.summary({ repo, number })) ?? (await forge.readIssue(number));
  if (!known) return "closed";
  const stage = "stage" in known ? known.stage : earliestStage(settings.label_prefix, known.labels);
  return stage === "merged" ? "merged" : known.state;
}

/** Children closed unfinished that no person has agreed to do without. */
function missing({ epic, pass }: IssueState): number[] {
  return (epic?.children ?? []).flatMap(({ number, state }) =>
    number !== undefined && state === "closed" && !pass.responses[childRequestKey(number)] ? [number] : [],
  );
}

function reopenedChild(state: IssueState): Outcome {
  const { hold } = state.stay;
  const settled = hold?.cause === "child" && !missing(state).some((child) => childRequestKey(child) === hold.key);
  return settled
    ? { kind: "move", to: "epic", reason: "The child is no longer closed unfinished." }
    : { kind: "again" };
}

function progress(state: IssueState): Outcome {
  if (state.place !== "epic") return { kind: "again" };
  const [child] = missing(state);
  if (child !== undefined) {
    const detail = `Child #${child} was closed unfinished.`;
    return askPerson({ cause: "child", key: childRequestKey(child), detail });
  }
  const done = state.epic?.children.every((other) => other.state !== "open");
  return done ? { kind: "move", to: "merged", reason: "All its children are done." } : { kind: "again" };
}

/** What a new issue inherits, if an epic filed it. `unready` while that epic has yet to journal all its children. */
export async function inheritance(pipeline: Pipeline, issue: Issue): Promise<Event[] | "unready"> {
  const marker = childMarkerOf(issue.body);
  if (!marker) return [];
  const parent = await pipeline.store.withLease(leaseOf(pipeline, marker.parent), () =>
    stateOf(pipeline, marker.parent),
  );
  const children = parent.epic?.children ?? [];
  if (isStillSplit(parent) && children.some((child) => child.number === undefined)) return "unready";
  // An epic that was given up while it filed this issue may never have learnt the number.
  const filedByUs = issue.author === (await pipeline.forge.self());
  const own = children.find(({ number }, index) =>
    number === undefined
      ? filedByUs && parent.epic && childKey(parent.epic, index) === marker.key
      : number === issue.number,
  );
  if (!own) return [];
  return [
    {
      type: "adopted",
      parent: {
        number: marker.parent,
        title: parent.title,
        summary: parent.epic?.summary ?? "",
        dependsOn: own.depends_on.flatMap((index) => children[index]?.number ?? []),
      },
      owner: parent.owner,
      brief: parent.understanding.brief?.brief,
      direction: parent.understanding.direction,
    },
  ];
}

/** Whether the rest of its children will be filed: at once, or when a person lets it go on. */
function isStillSplit({ open, place, pass }: IssueState): boolean {
  return open && (place === "hitl" ? pass.stage : place) === "epic";
}

/** The siblings that this child must still wait for. */
export async function unmetDependencies(pipeline: Pipeline, { parent, change }: IssueState): Promise<number[]> {
  if (!parent || change.revert) return [];
  const unmet: number[] = [];
  for (const sibling of parent.dependsOn) {
    const state = await childState(pipeline, sibling);
    const epic = state === "closed" ? await stateOf(pipeline, parent.number) : undefined;
    // An epic that is done asks nobody about a child that has since been reverted and closed.
    const waived = epic?.pass.responses[childRequestKey(sibling)] ?? epic?.place === "merged";
    if (state !== "merged" && !waived) unmet.push(sibling);
  }
  return unmet;
}

async function stateOf({ store, repo }: Pipeline, number: number): Promise<IssueState> {
  return fold(await store.journals.read({ repo, number }));
}

function leaseOf({ repo }: Pipeline, parent: number): string {
  return `epic:${repo}#${parent}`;
}
