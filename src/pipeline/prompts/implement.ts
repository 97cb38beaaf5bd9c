import type { Cycle } from "../../domain/journal/events.ts";
import { compose, type PromptContext, quotedSection, section } from "./context.ts";
import { directionSection, intentSection, planSection } from "./earlier-work.ts";
import { fence } from "./fence.ts";

interface ImplementInput {
  /** Files that git could not merge. */
  conflicts: readonly string[];
  /** Earlier work is already in the files. */
  continuing: boolean;
  /** What earlier runs of this pass asked a person. */
  questions?: readonly string[];
  /** How the base fails its checks, where it is known to. */
  baseFailure?: string;
}

const FEEDBACK: Readonly<Record<Cycle, string>> = {
  review: "Review asked for changes. Make each one, or show in your summary why it is mistaken.",
  check: "A check failed. Reproduce the failure and fix its cause.",
  conflict: "The change no longer merges with the base branch.",
  route_back: "This sent the issue back to planning. Make sure that it does not happen again.",
};

const CONFLICTS = `Other people's work was merged in, and git could not merge these files. Resolve any that you have not yet: keep what
both sides meant to do, and leave no conflict marker. A binary file, or one that a side deleted, has no markers and holds
only one side's version. Compare it with theirs (\`git show origin/HEAD:PATH\` for the base), and say what you kept.`;

const RED_BASE = `The base branch fails its checks with no change at all, as shown below. Do not mend that, or work around it, unless
this issue is about that failure or a maintainer asks you to. Make sure that your change adds no failure of its own, and
answer \`done\` even though the base's remains: your work is kept, and checked again once the base passes.`;

const CONTINUING = `Earlier work on this issue is already in the files. Look at it first, with \`git status\`, \`git log\` and
\`git diff\`, then build on what is sound instead of starting over. If the issue or the plan has changed since, take out
what no longer belongs.`;

const WORK = `Read the code around each step before you edit it, and write code that looks as if it belongs there. Meet every
acceptance criterion, and deal with any open concerns. Where the plan is wrong in a detail, do the right thing and say so.
Leave unrelated code alone.

Add tests that fail without your change, in the project's way, and run them. Never get a pass by deleting, skipping or
weakening a test or a check, or by special-casing its input. Change an existing test only where the issue changes the
behaviour that it asserts: unless the plan names it, it is also run as it stood, and a failure waits for a person. Leave
no stub in place of the work.

Only edit files. The pipeline commits what you leave in the working directory, pushes it and opens the pull request, so
do not commit, push or switch branches. A new file that git ignores is left out unless you stage it with \`git add -f\`, and
the check runs in a fresh clone. Remove your scratch files, and stop any process that you started. Touch CI workflows,
.gitmodules, hydraflow.yaml or .env only if the issue needs it, since that makes the change wait for a person.`;

const OUTCOMES = `Then choose one \`outcome\`:

- \`done\`: the change is complete. \`summary\` describes the pull request: what changed and why, where you left the plan, what
  you ran and with what result, and what you could not verify. A reviewer will check each claim. \`title\` is the subject of
  the commit and the pull request: one line of at most 72 characters, in the style that \`git log --oneline\` shows here.
- \`replan\`: the plan's approach cannot work, and adjusting details will not save it. In \`summary\`, tell the planner what it
  assumed, what you found and where, and what might work.
- \`blocked\`: you need something that only a person can give, such as a decision or access. \`summary\` is one specific
  question, with what you tried. Work that is merely hard is not blocked.

Never answer \`done\` for work that is unfinished, or that you know to fail by its own fault.`;

export function implementPrompt(context: PromptContext, input: ImplementInput): string {
  const { conflicts, continuing, questions, baseFailure } = input;
  const { state, settings } = context;
  const { feedback } = state.understanding;
  return compose(context, {
    role: "You are the implement agent. Make the change that resolves this issue, following its plan.",
    material: [
      intentSection(state),
      directionSection(state),
      planSection(state, "The plan"),
      feedback && section("Why the change came back", FEEDBACK[feedback.cycle], fence(feedback.text, formOf(feedback))),
      quotedSection(
        "What you asked earlier",
        "Any reply is among the comments or the guidance. Where there is none, use your judgement; do not ask again.",
        questions,
      ),
      baseFailure !== undefined && section("The base is red", RED_BASE, fence(baseFailure, "verbatim")),
      conflicts.length > 0 && section("Conflicts", CONFLICTS, fence(conflicts, "verbatim")),
    ],
    task: [
      continuing && CONTINUING,
      WORK,
      settings.check_command
        ? `The change must pass this command. Run it before you answer:\n${fence(settings.check_command, "verbatim")}`
        : "No check runs here after you, so find the project's own tests and linters and run them before you answer.",
      OUTCOMES,
    ],
  });
}

/** Feedback from a check or a merge is a command's output. */
function formOf({ cycle }: { cycle: Cycle }): "markdown" | "verbatim" {
  return cycle === "check" || cycle === "conflict" ? "verbatim" : "markdown";
}
