import { compose, type PromptContext, READ_ONLY, section } from "./context.ts";
import { fence } from "./fence.ts";

interface TriageInput {
  /** Older issues, which this one may duplicate. */
  others: readonly { number: number; title: string; state: string }[];
}

const VERDICTS = `Look at the code just enough to see what the issue refers to and whether it is already done. Do not design
the solution. Then give a \`verdict\`:

- \`ready\`: someone with this repository could make progress. This is the usual verdict. A vague, large or hard issue is
  still ready: give it a low score, and the planner will research it, split it or ask about it.
- \`park\`: nothing can start without facts that only the author has, such as the text of an error, the input that
  triggers it or an attachment that is missing. Put each in \`questions\`, worded so that the author can answer in a line.
  Never park for something that the code can tell you, or for a design choice.
- \`close\`: an older issue asks for the same thing (set \`duplicate_of\` to its number), or the work is already done.
  Closing needs evidence in \`reason\`: what makes the two the same, or the file and function that already do it. A similar
  title alone is not evidence. When in doubt, answer \`ready\`.`;

const HINTS = `Whatever the verdict, give \`clarity_score\`, from 0 to 10. It measures how sure you are of what "done" means,
not how easy the work is or how long the issue is:

- 9 to 10: "\`parseDate('2024-02-30')\` returns 1 March; it should throw." The result is stated and can be tested.
- 7 to 8: "Add a --json flag to the list command." Details are open, but the code's conventions settle them.
- 4 to 6: "Search is slow on big projects." The problem is real, but the target and the scope must be worked out.
- 1 to 3: "Make onboarding better." Two good engineers would build different things.
- 0: no request can be made out.

Set \`needs_discovery\` when someone must work out what to build before it can be planned. Merely having to find the right
files is not discovery. Write \`reason\` for the issue's author, in one to three plain sentences.`;

export function triagePrompt(context: PromptContext, { others }: TriageInput): string {
  const titles = others.map(({ number, title, state }) => `#${number} (${state}) ${title}`);
  return compose(context, {
    role: "You are the triage agent. Decide whether this issue can go on to planning, and how clear it is.",
    material: [titles.length > 0 && section("Older issues", "Possible duplicates:", fence(titles, "verbatim"))],
    task: [
      READ_ONLY,
      VERDICTS,
      context.state.reopened && "A person reopened this issue and wants it looked into. Do not answer `close`.",
      HINTS,
    ],
  });
}
