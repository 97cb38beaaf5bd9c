import type { Question } from "../../domain/journal/values.ts";
import { directionOf, letterOf } from "../../domain/people/question.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { type Part, quoted, section } from "./context.ts";
import { fence } from "./fence.ts";

export type Conversation = readonly { question: Question; reply: string }[];

/** A question that may not have passed its checks yet. */
type Unchecked = Omit<Question, "recommended"> & { recommended: number | undefined };

/** A question with its options lettered as the person sees them, since replies refer to the letters. */
export function questionText({ text, options, recommended }: Unchecked): string {
  const lettered = options.map(
    (option, index) => `${letterOf(index)}${index === recommended ? " (recommended)" : ""}. ${directionOf(option)}`,
  );
  return fence(paragraphs(text, ...lettered), "verbatim");
}

export function conversationSection(conversation: Conversation): Part {
  return (
    conversation.length > 0 &&
    section(
      "The conversation so far",
      "Oldest first. A letter or number in a reply refers to the options of the question just before it.",
      ...conversation.flatMap(({ question, reply }, index) => [
        `Question ${index + 1}:\n${questionText(question)}`,
        quoted("The person replied:", reply) || "The reply had no text of its own.",
      ]),
    )
  );
}
