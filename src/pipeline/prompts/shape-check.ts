import type { Brief } from "../../domain/answers.ts";
import type { Question } from "../../domain/journal/values.ts";
import { compose, type PromptContext, READ_ONLY, section } from "./context.ts";
import { type Conversation, conversationSection, questionText } from "./conversation.ts";
import { briefText, directionSection } from "./earlier-work.ts";

interface ShapeCheckInput {
  brief: Brief;
  question: Question;
  conversation: Conversation;
}

const TASK = `Another agent wrote the question, and the work will stop until a person answers it. Look at the code that it
concerns, then ask:

1. Do the options really differ, in ways that a user would notice, and could a reasonable owner want each of them?
2. Are the trade-offs honest: true of this code, with a real cost for every option, the recommended one included?
3. Could the code, the issue, a comment, an earlier reply or a settled direction have answered it?
4. Is it one decision that someone who has not seen the code can read and answer on a phone in a minute?
5. Does the recommendation follow from the brief?
6. If it follows a reply, does it answer what the person asked and respect what they ruled out?

Set \`passed\` to true when a busy owner could choose well from it. Fail it only for faults that would mislead them or
waste their time, and not for wording, since each failure costs another run. Give each such fault in \`findings\`: the
option or sentence, what is wrong, and what would put it right. Leave \`findings\` empty when it passes.`;

export function shapeCheckPrompt(context: PromptContext, { brief, question, conversation }: ShapeCheckInput): string {
  return compose(context, {
    role: "You are the shape_check agent. Judge whether a question is worth a person's time and fit to be answered.",
    material: [
      section("The brief", briefText(brief)),
      directionSection(context.state),
      conversationSection(conversation),
      section("The question to judge", questionText(question)),
    ],
    task: [READ_ONLY, TASK],
  });
}
