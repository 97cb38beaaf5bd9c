import type { Answer, Brief } from "../../../domain/answers.ts";
import type { Direction, Question } from "../../../domain/journal/values.ts";
import { checkQuestion, directionOf, letterOf, questionComment } from "../../../domain/people/question.ts";
import { oneLine, paragraphs, wordsOf } from "../../../domain/text/format.ts";
import { shapePrompt } from "../../prompts/shape.ts";
import { shapeCheckPrompt } from "../../prompts/shape-check.ts";
import type { Step } from "../../step/step.ts";
import { secondOpinion } from "./second-opinion.ts";

type Conversation = readonly { question: Question; reply: string }[];
type Turn = { question: Question } | { settled: string } | { problem: string };

/** Settles the direction with a person. The step ends at each question, and comes back here with the answer. */
export async function shape(step: Step, brief: Brief): Promise<void> {
  const reason = `The brief finds ${brief.opportunities.length} directions, and says that a person must choose.`;
  await step.record({ type: "gate_widened", helper: "shape", reason });
  const direction = await converse(step, brief);
  if (direction) await step.record({ type: "directed", direction });
}

async function converse(step: Step, brief: Brief): Promise<Direction | undefined> {
  const earlier = step.state.understanding.questions.filter(({ pass }) => pass !== step.state.pass.start);
  let conversation: Conversation = [];
  for (;;) {
    const mustSettle = earlier.length + conversation.length >= step.settings.max_shape_turns;
    const turn = await takeTurn(step, brief, conversation, mustSettle);
    if ("problem" in turn) {
      await step.record({ type: "helper_failed", helper: "shaping", reason: turn.problem });
      return conversation.length > 0 ? { text: transcriptOf(conversation), source: "reply" } : undefined;
    }
    if ("settled" in turn) {
      return { text: turn.settled, source: mustSettle ? "turns" : conversation.length > 0 ? "reply" : "agent" };
    }

    const { question } = turn;
    if (mustSettle) return optionTaken(question, question.recommended, "turns");
    const answeredBefore = earlier.some((other) => other.answered && sameOptions(other.question, question));
    if (answeredBefore && conversation.length === 0) return undefined;

    const response = ask(step, brief, question, conversation.length);
    if (response.kind === "choice") return optionTaken(question, response.option, "choice");
    if (response.kind !== "reply") {
      return optionTaken(question, question.recommended, response.kind === "timeout" ? "timeout" : "proceed");
    }
    conversation = [...conversation, { question, reply: response.text }];
  }
}

/** A well-formed question is asked even if doubts about it are left when the attempts run out. */
async function takeTurn(step: Step, brief: Brief, conversation: Conversation, mustSettle: boolean): Promise<Turn> {
  const attempts = step.settings.max_shape_attempts;
  let best: Question | undefined;
  let previous: Answer<"shape"> | undefined;
  let findings: string[] = [];

  for (let attempt = 0; attempt < Math.max(attempts, 1); attempt++) {
    const key = `${conversation.length}-${attempt}`;
    const extra = { brief, conversation, mustSettle, previous, findings };
    const run = await step.tryRun({
      role: "shape",
      key: `shape-${key}`,
      prompt: (context) => shapePrompt(context, extra),
    });
    if (run.ok && run.answer.outcome === "settled") return { settled: run.answer.direction };
    previous = run.ok ? run.answer : previous;
    findings = run.ok ? checkQuestion(run.answer) : [run.problem];
    if (!run.ok || findings.length > 0) continue;

    const question = {
      text: run.answer.question,
      options: run.answer.options,
      recommended: run.answer.recommended ?? 0,
    };
    best = question;
    if (attempts === 0 || mustSettle) break;
    findings = await secondOpinion(step, "the check of the question", {
      role: "shape_check",
      key: `shape-check-${key}`,
      prompt: (context) => shapeCheckPrompt(context, { brief, question, conversation }),
    });
    if (findings.length === 0) break;
  }
  return best ? { question: best } : { problem: findings.join(" ") };
}

function ask(step: Step, brief: Brief, question: Question, turn: number): ReturnType<Step["ask"]> {
  const timeoutMinutes = step.settings.shape_timeout_minutes;
  const until = timeoutMinutes && Math.round(step.now() + timeoutMinutes * 60_000);
  return step.ask(
    { cause: "choice", key: `shape-${turn}`, detail: oneLine(question.text), question, until },
    questionComment(question, { why: brief.intent, followUp: turn > 0, timeoutMinutes }),
  );
}

function optionTaken(question: Question, index: number, source: Direction["source"]): Direction | undefined {
  const option = question.options[index];
  return option && { text: directionOf(option), source };
}

function sameOptions(one: Question, other: Question): boolean {
  const titles = ({ options }: Question): string =>
    options
      .map((option) => wordsOf(option.title))
      .sort()
      .join("\n");
  return titles(one) === titles(other);
}

/** Where no agent could interpret the replies, the planner gets them as they were given. */
function transcriptOf(conversation: Conversation): string {
  return paragraphs(
    ...conversation.flatMap(({ question, reply }) => [
      `Asked: ${question.text}`,
      ...question.options.map((option, index) => `${letterOf(index)}. ${directionOf(option)}`),
      `The reply: ${reply}`,
    ]),
  );
}
