import { compose, type PromptContext, READ_ONLY } from "./context.ts";
import { planSection, routeBacksSection } from "./earlier-work.ts";

const TASK = `This issue has been sent back or escalated, so the obvious approach may be wrong. Find out what a planner needs to
know to get it right. Where an earlier attempt is described above, start there: what did it assume, and what does the
code really do?

Write \`findings\` as a page or so of Markdown, most important first:

- How the relevant behaviour works today, traced from its entry point, with paths and names of functions.
- Why the earlier attempt went wrong, if there was one.
- What a change must not break: callers, stored formats, public interfaces.
- Code that should be reused or imitated, and the tests that cover this area, with the command that runs them.
- What you looked for and could not establish.

Report what you read, and mark an inference as one. "\`saveOrder\` in src/orders.ts writes before it validates" helps the
planner; a tour of the folders does not. Leave the plan itself to the planner.`;

export function researchPrompt(context: PromptContext): string {
  return compose(context, {
    role: "You are the research agent. Study the code that this issue touches, for the planner who comes after you.",
    material: [planSection(context.state, "The earlier plan"), routeBacksSection(context.state)],
    task: [READ_ONLY, TASK],
  });
}
