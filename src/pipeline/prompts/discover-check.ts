import type { Brief } from "../../domain/answers.ts";
import { compose, type PromptContext, READ_ONLY, section } from "./context.ts";
import { briefText, directionSection } from "./earlier-work.ts";

const TASK = `Another agent wrote the brief. Open a few of the files that it names, then ask:

1. Does the intent explain the problem, true to the issue and the comments, or does it only repeat or replace it?
2. Is what it says about the code true?
3. Could a test or a reviewer tell whether each acceptance criterion is met?
4. Is ambiguity hidden: does it silently pick one reading of the issue where another is as likely and matters?
5. Does it leave open something that the code answers?
6. Does it call for a person's choice exactly where owners would want different products, and not for technical detail?

Set \`passed\` to true when a planner could work from it. A short brief can pass, and so can one that is honest about what
is unknown. Fail it only for faults that would lead to the wrong thing being built or a needless question, since each
failure costs another run. Give each such fault in \`findings\`: the part of the brief, what is wrong, and what would put it
right. Leave \`findings\` empty when it passes.`;

export function discoverCheckPrompt(context: PromptContext, { brief }: { brief: Brief }): string {
  return compose(context, {
    role: "You are the discover_check agent. Judge whether a discovery brief is good enough to plan from.",
    material: [directionSection(context.state), section("The brief", briefText(brief))],
    task: [READ_ONLY, TASK],
  });
}
