import type { Plan } from "../../domain/answers.ts";
import { compose, type PromptContext, READ_ONLY, section } from "./context.ts";
import { directionSection, intentSection, planText, routeBacksSection } from "./earlier-work.ts";

const TASK = `Another agent wrote the plan. Check it against the code, not against how plausible it sounds:

1. Can it be built? The files and functions that it names exist and behave as it assumes, and no step is missing.
2. Does it resolve the issue, all of it and no more, within any settled direction?
3. Can it be tested? Each criterion can be confirmed, and the planned tests would fail without the change. Any
   existing test that it says must change does assert something that the issue changes.
4. What could break? Look for callers, stored data, public interfaces, concurrency and security that it overlooks.

Set \`passed\` to true when a capable implementer who followed it would end with a correct change. That you would have done
it differently is no reason to fail it, and neither is a detail that they can settle alone. Otherwise give each real
problem in \`findings\`, worst first: the step, the evidence in the code, and what the plan should say instead. Leave
\`findings\` empty when it passes.`;

export function planReviewPrompt(context: PromptContext, { plan }: { plan: Plan }): string {
  const { state } = context;
  return compose(context, {
    role: "You are the plan_review agent. Find what is wrong with a plan while it is still cheap to change.",
    material: [
      intentSection(state),
      directionSection(state),
      routeBacksSection(state),
      section("The plan", planText(plan)),
    ],
    task: [READ_ONLY, TASK],
  });
}
