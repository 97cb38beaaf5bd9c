import type { Brief } from "../../domain/answers.ts";
import { compose, type PromptContext, quotedSection, READ_ONLY, section } from "./context.ts";
import { briefText, directionSection, findingsSection, routeBacksSection } from "./earlier-work.ts";

interface DiscoverInput {
  previous?: Brief;
  /** What the check found wrong with the previous brief. */
  findings: readonly string[];
  queries: readonly string[];
  /** Why the planner asked for discovery. */
  ambiguity?: string;
}

const BRIEF = `Find out how the product behaves today and who uses it: read the docs, the code, the tests and the history. Answer
from the repository every question that it can answer. A good brief tells the planner things that the issue did not:

- \`intent\`: the problem behind the request, who has it, and what is better once it is solved. Do not restate the issue.
- \`affected_area\`: the parts of the product and the code involved, with paths that you have opened.
- \`acceptance_criteria\`: results that a test or a reviewer could confirm. "An empty cart shows a link to the catalogue"
  is one; "the cart is friendlier" is not. Where the direction is open, give those that hold for any direction.
- \`opportunities\`: the distinct directions that would meet the intent, best first, each with what it gains and costs. If
  only one is sensible, give one.
- \`user_needs\`: what users need, as far as the issue and the repository show it.
- \`competitors\`: how comparable products handle this, only where you know and it matters. Invent nothing.
- \`open_questions\`: what only a person could answer. \`known_unknowns\`: what you could not establish, and why it matters.`;

const CHOICE = `Set \`needs_human_choice\` only where reasonable owners would want different products, and nothing in the issue,
the comments or the repository shows which. It stops the work until a person replies, perhaps for a day. A guided tour
against a shorter sign-up form is such a choice. A library, a name, a file layout or a default that is easy to change
later is not: pick the best and say why.`;

const SETTLED = `The direction is already settled. Write the brief for that direction, give it as the only opportunity, and set
\`needs_human_choice\` to false.`;

export function discoverPrompt(context: PromptContext, input: DiscoverInput): string {
  const { state } = context;
  return compose(context, {
    role: "You are the discover agent. Work out what this issue really asks for, and write a brief for the planner.",
    material: [
      quotedSection("Triage", "Its view of the issue:", state.understanding.hints?.reason),
      findingsSection(state),
      routeBacksSection(state),
      directionSection(state),
      quotedSection("The planner's request", "The planner could not get past this ambiguity:", input.ambiguity),
      input.previous && section("The previous brief", briefText(input.previous)),
      quotedSection("What the previous brief lacked", "Resolve each point, and keep what was sound:", input.findings),
      quotedSection("Questions to research", "Look into each, and work the answers into the brief:", input.queries),
    ],
    task: [READ_ONLY, BRIEF, state.understanding.direction ? SETTLED : CHOICE],
  });
}
