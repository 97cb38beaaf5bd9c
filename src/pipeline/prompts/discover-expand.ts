import type { Brief } from "../../domain/answers.ts";
import { compose, type PromptContext, quotedSection, READ_ONLY, section } from "./context.ts";
import { briefText, directionSection } from "./earlier-work.ts";

interface ExpandInput {
  brief: Brief;
  findings: readonly string[];
}

const TASK = `The brief fell short, and its author will try again. Work out what they failed to look at, and give two to five
\`queries\`, the most useful first.

A good query can be answered from this repository, says where to start, and closes one of the gaps above: "Which callers
of \`exportReport\` depend on the order of its columns? Start in src/reports and its tests." Do not reword a finding, ask
what the brief already answers, or ask for a person's opinion. Glance at the code so that your pointers are real, but
leave the answering to the next run.`;

export function discoverExpandPrompt(context: PromptContext, { brief, findings }: ExpandInput): string {
  return compose(context, {
    role: "You are the discover_expand agent. Propose the research questions that would repair a weak discovery brief.",
    material: [
      directionSection(context.state),
      section("The brief", briefText(brief)),
      quotedSection("What the brief lacks", "According to its check:", findings),
    ],
    task: [READ_ONLY, TASK],
  });
}
