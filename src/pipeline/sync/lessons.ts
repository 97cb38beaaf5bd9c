import { LastingError } from "../../domain/errors.ts";
import type { NewIssue } from "../../domain/issue.ts";
import type { Lesson } from "../../domain/journal/state.ts";
import { stageLabel } from "../../domain/labels.ts";
import { aside } from "../../domain/people/directives.ts";
import { oneLine, paragraphs } from "../../domain/text/format.ts";
import { sanitize } from "../../domain/text/sanitize.ts";
import type { Journal } from "../journal.ts";
import type { Pipeline } from "../pipeline.ts";
import { fileOnce } from "./filing.ts";

const TASK = `Add it to the repository's instructions for agents: the AGENTS.md or CLAUDE.md that is nearest to the code it is about, or a new AGENTS.md at the top if there is none. Keep its meaning, word it so that it stands without this issue, and put it beside the rules like it. If a rule there says otherwise, replace that one. Change no other file; this needs no test.`;

/** Files an issue for each `/remember`, so that the lesson is reviewed and merged like any other change. */
export async function fileLessons(pipeline: Pipeline, journal: Journal): Promise<void> {
  for (const lesson of journal.state.forge.lessons) {
    const issue = issueFor(lesson, journal.number, pipeline.settings.label_prefix);
    try {
      const number = await fileOnce(pipeline, journal, issue, {
        intent: { type: "filing_lesson" },
        triedAt: lesson.triedAt,
      });
      if (number === undefined) return;
      const reply = `I filed #${number} to add that to the repository's instructions. Agents get it once that has merged.`;
      await journal.append({ type: "lesson_filed", number }, aside(lesson.by, reply));
      pipeline.wake(number);
    } catch (error) {
      // To keep trying would hold up all else that the issue does.
      if (!(error instanceof LastingError)) throw error;
      const reply = `I could not file an issue for that lesson, so it is not remembered. ${sanitize(error.message)}`;
      await journal.append({ type: "lesson_filed" }, aside(lesson.by, reply));
    }
  }
}

function issueFor({ key, text, by }: Lesson, source: number, prefix: string): NewIssue {
  const lead = `<!-- hydraflow-lesson:${source}-${key} -->\n@${by} asked on #${source} that agents remember this:`;
  return {
    title: `Remember: ${oneLine(text, 70)}`,
    body: paragraphs(lead, sanitize(text).replace(/^/gm, "> "), TASK),
    labels: [stageLabel(prefix, "plan")],
  };
}
