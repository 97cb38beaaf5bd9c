import type { IssueState } from "../../domain/journal/state.ts";
import type { Cycle } from "../../domain/journal/values.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { compose, type Part, type PromptContext, quoted, quotedSection, section } from "./context.ts";
import { directionSection, intentSection, planSection, revertSection } from "./earlier-work.ts";
import { fence } from "./fence.ts";
import { answeredRemarksSection, REPLY_STYLE, remarksSection } from "./remarks.ts";

interface ImplementInput {
  /** Files that git could not merge. */
  conflicts: readonly string[];
  /** Earlier work is already in the files. */
  continuing: boolean;
  /** What earlier runs of this pass asked a person. */
  questions?: readonly string[];
  /** How the base fails its checks, where it is known to. */
  baseFailure?: string;
  /** The repository's template for a pull request's description. */
  template?: string;
}

const FEEDBACK: Readonly<Record<Cycle, string>> = {
  review: "Review asked for changes. Make each one, or show why it is mistaken.",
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

const FOLLOW_THE_PLAN = `Meet every acceptance criterion, and deal with any open concerns. Where the plan is wrong in a detail, do the right thing
and say so. Add tests that fail without your change, in the project's way, and run them. Change an existing test only where
the issue changes the behaviour that it asserts: unless the plan names it, it is also run as it stood, and a failure waits
for a person.`;

const WORK = `Read the code before you edit it, write code that looks as if it belongs there, and leave unrelated code alone. Never get a
pass by deleting, skipping or weakening a test or a check, or by special-casing its input. Leave no stub in place of the work.

Only edit files. The pipeline commits what you leave in the working directory, pushes it and opens the pull request, so
do not commit, push or switch branches. A new file that git ignores is left out unless you stage it with \`git add -f\`, and
the check runs in a fresh clone. Remove your scratch files, and stop any process that you started. Touch CI workflows,
.gitmodules, hydraflow.yaml or .env only if the issue needs it, since that makes the change wait for a person.`;

const OUTCOMES = `Then choose one \`outcome\`:

- \`done\`: the change is complete. \`summary\` says what you changed in this round and why, where you left the plan, what you
  ran and with what result, and what you could not verify. It becomes the commit's message, and a reviewer checks each claim.
- \`replan\`: the plan's approach cannot work, and adjusting details will not save it. In \`summary\`, tell the planner what it
  assumed, what you found and where, and what might work.
- \`blocked\`: you need something that only a person can give, such as a decision or access. \`summary\` is one specific
  question, with what you tried. Work that is merely hard is not blocked.

Never answer \`done\` for work that is unfinished, or that you know to fail by its own fault.`;

const ADOPTED = `This pull request is its author's work, and has no plan. Mend what is named above and nothing else, with the smallest
change that does it. Keep what the author set out to do: undoing their change, such as a new version, is no mend. A test
that you alter is also run as it stood, and a failure waits for a person.`;

const REVERT = `Git's revert is already in the files, and there is no plan. Mend what is named above, with the smallest change that
does it. If later work cannot stand without the change, answer \`replan\` and say which: a person then decides.`;

const TEXT = `With \`done\`, give these too. They are about the change as a whole, as it now stands, for someone who has seen no earlier round:

- \`title\`: for the pull request and the commit that lands. One line of at most 72 characters, in the style that
  \`git log --oneline\` shows here.
- \`description\`: the pull request's description, in Markdown with no HTML. Say what it does, why, and how that was tested.
  The pipeline adds the link to the issue and the plan's criteria.`;

const TEMPLATE = `The description must follow this template of the repository's. Keep its headings, and fill in each part. Tick only the
boxes that are true, never one by which a person agrees to something, and leave out its comments.`;

const NEW_TEXT = `Repeat the title and description where they are still true, and correct them where they are not. If a check or a remark
objects only to one of them, mend that and edit no file. \`commit_title\` is the subject of this round's own commit.`;

const REPLIES = `In \`replies\`, give one entry for each remark above, with its label as \`to\`. Say what you did about it, or answer its
question, or show why you left it. Pass over one that has a reply already and needed no change.

${REPLY_STYLE}`;

export function implementPrompt(context: PromptContext, input: ImplementInput): string {
  const { conflicts, continuing, questions, baseFailure, template } = input;
  const { state, settings } = context;
  const { feedback } = state.understanding;
  return compose(context, {
    role: state.adopted
      ? "You are the implement agent. Mend this pull request, which somebody else wrote, so that it can be merged."
      : state.change.revert
        ? "You are the implement agent. Finish the revert that takes this issue's change out again."
        : "You are the implement agent. Make the change that resolves this issue, following its plan.",
    material: [
      intentSection(state),
      directionSection(state),
      planSection(state, "The plan"),
      revertSection(state),
      currentText(state),
      answeredRemarksSection(state),
      feedback && section("Why the change came back", FEEDBACK[feedback.cycle], fence(feedback.text, formOf(feedback))),
      remarksSection(state),
      quotedSection(
        "What you asked earlier",
        "Any reply is among the comments or the guidance. Where there is none, use your judgement; do not ask again.",
        questions,
      ),
      baseFailure !== undefined && section("The base is red", RED_BASE, fence(baseFailure, "verbatim")),
      conflicts.length > 0 && section("Conflicts", CONFLICTS, fence(conflicts, "verbatim")),
    ],
    task: [
      ...(state.adopted ? [ADOPTED] : state.change.revert ? [REVERT] : [continuing && CONTINUING, FOLLOW_THE_PLAN]),
      WORK,
      settings.check_command
        ? `The change must pass this command. Run it before you answer:\n${fence(settings.check_command, "verbatim")}`
        : "No check runs here after you, so find the project's own tests and linters and run them before you answer.",
      OUTCOMES,
      state.adopted || state.change.revert
        ? "With `done`, `title` is the subject of your commit, in the style of `git log --oneline`."
        : TEXT,
      template && `${TEMPLATE}\n${fence(template, "verbatim")}`,
      state.planning.plan?.described && NEW_TEXT,
      state.change.remarks.length > 0 && REPLIES,
    ],
  });
}

function currentText({ planning }: IssueState): Part {
  const { title, summary, description = summary, rework } = planning.plan?.described ?? {};
  return (
    title !== undefined &&
    section(
      "What the pull request says so far",
      quoted("Title:", title),
      quoted("Description:", paragraphs(description, rework)),
    )
  );
}

/** Feedback from a check or a merge is a command's output. */
function formOf({ cycle }: { cycle: Cycle }): "markdown" | "verbatim" {
  return cycle === "check" || cycle === "conflict" ? "verbatim" : "markdown";
}
