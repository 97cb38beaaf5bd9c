import type { Answer, Brief } from "../../domain/answers.ts";
import { compose, type PromptContext, quotedSection, READ_ONLY, section } from "./context.ts";
import { type Conversation, conversationSection, questionText } from "./conversation.ts";
import { briefText, directionSection, findingsSection } from "./earlier-work.ts";
import { fence } from "./fence.ts";

interface ShapeInput {
  brief: Brief;
  conversation: Conversation;
  /** No more questions may be asked. */
  mustSettle: boolean;
  previous?: Answer<"shape">;
  /** What the checks found wrong with the previous answer. */
  findings: readonly string[];
}

const FIRST = `Discovery found that a person should choose the direction. Look at the code behind each opportunity, so that what
you say of its cost is true. Ask where reasonable owners would want different products. Settle where the issue, the
comments or the repository already show what is wanted, or where only technical detail is left: a question stops the
work until someone replies, perhaps for a day.`;

const READ_REPLY = `Work out what the person means by their latest reply, in the light of the whole conversation. Building an option
that they did not choose is the worst outcome, and asking what they have already answered is the next worst.

- A choice with a condition, a mix of options or an idea of their own is an answer. Settle on it, with every condition.
- Mind negations: "not B" rules out B, and chooses another option only if just one is left.
- A reply in another language counts like any other. "The second one" is B in any language.
- If they leave it to you, settle on the recommendation. A bare "yes" does so only if it can mean nothing else.
- A question back to us is not a choice, even if it names an option. Nor is "I'll look tomorrow".`;

const FOLLOW_UP = `Ask again only if the reply leaves open something that changes what is built. If they asked something, find the
answer and open \`question\` with it. Write in their language. Keep options that still stand in their order, so that the
letters keep their meaning where they can, and do not offer what they ruled out.`;

const ASK = `To ask, set \`outcome\` to \`ask\`. The reader is busy, is on a phone, and has not seen the brief or the code:

- \`question\`: the one decision, in a sentence or two, then a sentence on why you recommend what you do.
- \`options\`: two to five, usually two or three, that lead to results a user could tell apart. None is there to be rejected.
  Each has a \`title\` of a few words, an \`approach\` that says in a sentence or two what users get, and \`tradeoffs\` that
  say as briefly what it gains and what it costs or gives up. Write plain prose, and no letters or numbers before titles:
  the pipeline letters the options and explains how to reply.
- \`recommended\`: the index, from 0, of the option that you would pick. It may be built if nobody replies.`;

const SETTLE = `To settle, set \`outcome\` to \`settled\` and write \`direction\`. The planner, implementer and reviewer work from it
without these options before them, so spell it out and use no letter: what to build, every condition that the person
set, and what is ruled out. Keep what the person said apart from what you assume.`;

const MUST_SETTLE = `No more questions may be asked, so you must settle. Take the direction that the replies, the issue and the
code support best, never one that the person ruled out, and say in it what remains unconfirmed.`;

const ALREADY_SETTLED = `A direction was settled in an earlier pass. Do not ask about it again, and carry it into any direction that you
write. Only a decision that it leaves open can be worth a question.`;

export function shapePrompt(context: PromptContext, input: ShapeInput): string {
  const { state } = context;
  const replied = input.conversation.length > 0;
  return compose(context, {
    role: "You are the shape agent. Settle the direction of this issue, or ask a person the one question that will.",
    material: [
      findingsSection(state),
      section("The brief", briefText(input.brief)),
      directionSection(state),
      conversationSection(input.conversation),
      input.previous && section("Your previous answer", "The person has not seen it.", answerText(input.previous)),
      quotedSection("What the previous answer lacked", "Resolve each point, and keep what was sound:", input.findings),
    ],
    task: [
      READ_ONLY,
      state.understanding.direction && ALREADY_SETTLED,
      replied && READ_REPLY,
      ...(input.mustSettle ? [MUST_SETTLE] : [replied ? FOLLOW_UP : FIRST, ASK]),
      SETTLE,
    ],
  });
}

function answerText({ outcome, question, options, recommended, direction }: Answer<"shape">): string {
  return outcome === "ask" ? questionText({ text: question, options, recommended }) : fence(direction);
}
