import type { Child } from "../answers.ts";
import type { Epic } from "../journal/state.ts";
import type { ChildState } from "../journal/values.ts";
import { oneLine, paragraphs } from "../text/format.ts";
import { withoutBlockers } from "../text/issue-numbers.ts";
import { fitToForge } from "../text/posting.ts";
import { sanitize } from "../text/sanitize.ts";

const CHILD_MARKER = /^<!-- hydraflow-child:(\d{1,15})-([\w-]{1,40}) -->/;

/** What makes a split impossible to carry out, if anything. */
export function checkSplit(children: readonly Child[]): string | undefined {
  if (children.length < 2 || children.length > 8) return "a split needs two to eight sub_issues";
  const bad = children.flatMap((child) => child.depends_on).find((index) => children[index] === undefined);
  if (bad !== undefined) return `depends_on names ${bad}, which is not the index of a sub-issue`;

  const ready = new Set<number>();
  for (const _ of children) {
    children.forEach((child, index) => {
      if (child.depends_on.every((other) => ready.has(other))) ready.add(index);
    });
  }
  return ready.size === children.length ? undefined : "depends_on has a cycle";
}

/** The marker lets a child be found again after a crash, and lets it find its parent. */
export function childBody(parent: number, epic: Epic, index: number): string {
  const text = paragraphs(withoutBlockers(sanitize(epic.children[index]?.body ?? "")), `Part of #${parent}.`);
  return fitToForge(`<!-- hydraflow-child:${parent}-${childKey(epic, index)} -->\n${text}`);
}

export function childKey(epic: Epic, index: number): string {
  return `${epic.id}-${index}`;
}

export function childMarkerOf(body: string): { parent: number; key: string } | undefined {
  const [, parent, key] = CHILD_MARKER.exec(body) ?? [];
  return parent && key ? { parent: Number(parent), key } : undefined;
}

/** The body as a forge would show it. */
export function withoutChildMarker(body: string): string {
  return body.replace(CHILD_MARKER, "");
}

export function checklist({ children }: Epic): string {
  const notes: Record<ChildState, string> = { open: "", merged: "", closed: " (closed unfinished)" };
  return children
    .map(({ number, title, state }) => {
      const link = number === undefined ? "" : `#${number} `;
      return `- [${state === "merged" ? "x" : " "}] ${link}${oneLine(title)}${notes[state]}`;
    })
    .join("\n");
}

/** The key of the request that is made when this child is closed unfinished. */
export function childRequestKey(child: number): string {
  return `child-${child}`;
}
