import type { Brief, Plan } from "../../domain/answers.ts";
import type { IssueState } from "../../domain/journal/state.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { type Part, quoted, quotedSection, section } from "./context.ts";

export function briefText(brief: Brief): string {
  return paragraphs(
    quoted("Intent:", brief.intent),
    quoted("Affected area:", brief.affected_area),
    quoted("Acceptance criteria:", brief.acceptance_criteria),
    quoted("Opportunities, meaning the directions that the work could take:", brief.opportunities),
    `The brief says that a person ${brief.needs_human_choice ? "must" : "need not"} choose the direction.`,
    quoted("User needs:", brief.user_needs),
    quoted("Comparable products:", brief.competitors),
    quoted("Open questions:", brief.open_questions),
    quoted("Known unknowns:", brief.known_unknowns),
  );
}

export function planText(plan: Plan): string {
  return paragraphs(
    quoted("Summary:", plan.summary),
    quoted("Steps, in order:", plan.steps),
    quoted("Acceptance criteria:", plan.acceptance_criteria),
    quoted("Assumptions:", plan.assumptions),
    quoted("Existing tests and test settings whose expectations must change:", plan.changes_tests),
    quoted(
      "Child issues:",
      plan.sub_issues.map(({ title, body }) => `${title}\n\n${body}`),
    ),
  );
}

export function planSection({ planning: { plan } }: IssueState, heading: string): Part {
  return plan && section(heading, planText(plan.plan), quoted("Concerns that plan review left open:", plan.concerns));
}

export function intentSection({ understanding: { brief } }: IssueState): Part {
  return quotedSection("The intent behind the issue", "As discovery understood it:", brief?.brief.intent);
}

export function findingsSection({ understanding: { findings } }: IssueState): Part {
  return quotedSection("Code research", "Another agent's notes. Confirm whatever you come to rely on.", findings);
}

export function routeBacksSection({ understanding: { routeBacks } }: IssueState): Part {
  return quotedSection("Why the issue was sent back to planning", "Oldest first:", routeBacks);
}

export function directionSection({ understanding: { direction } }: IssueState): Part {
  const chosen = direction?.source === "choice" || direction?.source === "reply";
  const origin = chosen ? "A person chose this direction." : "This direction was taken as the best supported.";
  return quotedSection("The settled direction", `${origin} Work within it, and do not reopen it.`, direction?.text);
}

export function revertSection({ change: { revert } }: IssueState): Part {
  if (!revert) return undefined;
  const task = `The issue above was built and merged as commit ${revert.of}, and a maintainer has asked to take that out again. So the
goal is the opposite of what the issue asks for: the code as it would be without that commit, with all later work kept.`;
  return section("This is a revert", task, quoted("Their reason:", revert.why));
}
