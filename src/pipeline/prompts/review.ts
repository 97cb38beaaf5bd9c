import type { EventOf } from "../../domain/journal/events.ts";
import { cut, paragraphs } from "../../domain/text/format.ts";
import { summarizePaths } from "../../domain/text/path-list.ts";
import { proofLines } from "../../domain/text/proof-text.ts";
import { compose, type Part, type PromptContext, quotedSection, section, whatIsAllowed } from "./context.ts";
import { directionSection, intentSection, planSection, revertSection } from "./earlier-work.ts";
import { fence } from "./fence.ts";
import { answeredRemarksSection, REPLY_STYLE, remarksSection } from "./remarks.ts";

interface ReviewInput {
  diff: string;
  files: readonly string[];
  /** The id of the commit that the change is compared with. */
  base: string;
  /** Files in the implementer's workspace that git ignores. */
  ignored?: readonly string[];
  /** How the implementer's merges of the base differ from what git made of them, as a patch. */
  resolutions?: string;
  /** The last run of `check_command` on this very commit, if it has had one. */
  checked?: Pick<EventOf<"checked">, "passed" | "flaky" | "output">;
  /** Review has approved this change already, and only the remarks are new. */
  approved?: boolean;
}

const DIFF_LIMIT = 150_000;
const RESOLUTIONS_LIMIT = 50_000;
const FILES_SHOWN = 500;

const WORK = `Your approval may be the last judgement before this change is merged. The working directory holds the changed code:
read around the diff, and follow changed functions to their callers.

1. Does it resolve the issue? For each acceptance criterion, find the code that meets it. Look at any open concerns and
   earlier feedback too.
2. Is it correct? Trace real inputs through it, including empty, wrong and failing ones, and look for what else it breaks.
3. Do the tests prove it? They should fail without the change. Look hard at any test or check that was removed, skipped or
   loosened, and at stubs or hard-coded results.
4. Is it safe? Look for injection, leaked secrets, lost data, and edits or dependencies that the issue gives no reason for.
5. Does it follow the project's conventions, with docs changed where behaviour did?`;

const CONFLICTS = `Someone else changed these files too, and git could not merge them. The implementer settled that. A binary or deleted
file holds no conflict marker, so one side may have won unseen: make sure that the change undoes nothing of theirs.`;

const RESOLUTIONS = "How it did so, as a diff from git's own merge, conflict markers included, to what was committed:";

const IGNORED = `The implementer left these in its workspace, but git ignores them, so they will not be merged. The change must not need them.`;

const FLAKY = `The check is flaky: it failed first, and passed when it was run again with no other check beside it. That is no reason
to withhold approval, unless the change itself brings the race or the clash. The failure ended like this:`;

const PROOF = `The pipeline tries the change's tests on the base, and the base's version of each altered test and test setting on the
change. It found this:`;

const NEW_TESTS_OUTPUT = `How the run of the new tests ended. A missing import or a compile error is weak evidence: it does not show that their
assertions would catch a wrong result.`;

const OLD_TESTS_FAIL = `The plan did not declare that. If the issue calls for the new expectations, you may approve, and say why. If the tests
were bent to fit the code, ask for changes.`;

const DECLARED = `The plan declared that these must change, so their old versions were not run. You are the only check on them: make sure
that each edit is one that the issue calls for, and that nothing else was dropped or loosened.`;

const VERDICTS = `Then give a \`verdict\`:

- \`approve\`: you would merge it as it stands. Matters of taste, faults that were there before, and a sound departure from
  the plan are no reason to withhold approval.
- \`changes\`: something must be fixed first, and the implementer can fix it within this approach. Give every such problem
  now, since rounds are limited. Each entry in \`findings\` names the file and line, what goes wrong and when, and what would
  fix it. Confirm it in the code first.
- \`replan\`: the approach itself is wrong, so that even a faithful build of the plan would not resolve the issue. Tell the
  planner why.

\`summary\` is read by the maintainers: your conclusion, what you verified, and what you could not, in a few sentences.`;

const ADOPTED = `This pull request is somebody else's, and has no issue or plan: judge it by what its title and description set out to do.
Ask for changes only for a fault, since an agent will make them on the author's branch. If the approach is wrong, \`replan\`
hands it back to a person. Tests that its author changed are theirs to answer for: say in your summary if one was weakened.`;

const ONLY_REMARKS = `This change has been reviewed and approved, so do not review it again. Your task is the remarks above. Look at the code
that each is about before you decide anything, and then give a \`verdict\`:

- \`approve\`: none of them calls for a change, so the code stays as it is. It grants no approval that a person has to give.
- \`changes\`: one asks for a change to the code, the title or the description, or points at a real fault. Do what a
  maintainer asks, even in a matter of taste. Each entry in \`findings\` tells the implementer one thing to do.
- \`replan\`: one shows that the approach itself is wrong.

\`summary\` is your conclusion, in a sentence or two.`;

const WITH_REMARKS =
  "A remark in which a maintainer asks for a change, even in a matter of taste, calls for `changes`.";

const REPLIES = `In \`replies\`, answer each remark that asks a question or that leads to no change, with its label as \`to\`. Promise nothing:
the implementer reports on what it changes. Give an empty \`text\` for one that asks for nothing, such as an acknowledgement
or a bot's notice. Tell anyone who means to approve that \`/approve\` does that.

${REPLY_STYLE}`;

export function reviewPrompt(context: PromptContext, input: ReviewInput): string {
  const { state } = context;
  const { pushed, resolvedConflicts } = state.change;
  const { answeredFeedback } = state.understanding;
  const hasRemarks = state.change.remarks.length > 0;
  const ignored = summarizePaths(input.ignored ?? []);
  const claims = [...new Set([state.planning.plan?.described, pushed].flatMap((account) => account?.summary || []))];
  return compose(context, {
    role: input.approved
      ? "You are the review agent. People have written on this pull request, and you are to answer them."
      : state.adopted
        ? "You are the review agent. Decide whether this pull request does what it says and is safe to merge."
        : state.change.revert
          ? "You are the review agent. Decide whether this revert takes the issue's change out, and is safe to merge."
          : "You are the review agent. Decide whether another agent's change resolves this issue and is safe to merge.",
    material: [
      intentSection(state),
      directionSection(state),
      planSection(state, "The plan"),
      revertSection(state),
      quotedSection("The implementer's account", "These are claims. Verify them against the code:", claims),
      quotedSection("Earlier feedback", "The implementer has answered these. See that each was met:", answeredFeedback),
      answeredRemarksSection(state),
      section("The project's check", checkText(context, input)),
      proofSection(context),
      conflictsSection(resolvedConflicts, input),
      ignored.length > 0 && section("Files that are not in the change", IGNORED, fence(ignored, "verbatim")),
      changeSection(input),
      remarksSection(state),
    ],
    task: [
      whatIsAllowed(context),
      ...(input.approved ? [ONLY_REMARKS] : [state.adopted && ADOPTED, WORK, VERDICTS, hasRemarks && WITH_REMARKS]),
      hasRemarks && REPLIES,
    ],
  });
}

function conflictsSection(paths: readonly string[], { resolutions = "" }: ReviewInput): Part {
  const shown = resolutions && `${RESOLUTIONS}\n${fence(cut(resolutions, RESOLUTIONS_LIMIT), "verbatim")}`;
  const more =
    resolutions.length > RESOLUTIONS_LIMIT && "That is only the start. `git log --remerge-diff` shows it all.";
  return paths.length > 0 && section("Conflicts", CONFLICTS, fence(paths, "verbatim"), shown, more);
}

function checkText({ settings }: PromptContext, { checked }: ReviewInput): string {
  if (!settings.check_command) return "No check command is set, so do not assume that any test has been run.";
  const result = checked === undefined ? "has no recorded result for" : checked.passed ? "passed on" : "failed on";
  return paragraphs(
    `This command ${result} the change:\n${fence(settings.check_command, "verbatim")}`,
    checked?.flaky && `${FLAKY}\n${fence(checked.output ?? "", "verbatim")}`,
  );
}

function proofSection({ state: { change, adopted } }: PromptContext): Part {
  if (!change.proof) return undefined;
  const { newTests, oldTests, declared } = change.proof;
  const output = (lead: string, text: string | undefined): Part => text && `${lead}\n${fence(text, "verbatim")}`;
  const lines = proofLines(change).map(({ text }) => text);
  return section(
    "Proof",
    `${PROOF}\n${fence(lines, "verbatim")}`,
    output(NEW_TESTS_OUTPUT, newTests.output),
    output("How the run of the old tests ended:", oldTests.output),
    oldTests.result === "fail" && !adopted && OLD_TESTS_FAIL,
    declared.length > 0 && `${DECLARED}\n${fence(declared.slice(0, FILES_SHOWN), "verbatim")}`,
  );
}

function changeSection({ diff, files, base }: ReviewInput): string {
  const command = `git diff ${base}...HEAD`;
  const shown = diff.length > DIFF_LIMIT ? diff.slice(0, diff.lastIndexOf("\n", DIFF_LIMIT) + 1) : diff;
  return section(
    "The change",
    `Changed files:\n${fence(files.slice(0, FILES_SHOWN), "verbatim")}`,
    files.length > FILES_SHOWN && `\`${command} --name-only\` lists the other ${files.length - FILES_SHOWN}.`,
    `The output of \`${command}\`:\n${fence(shown, "verbatim")}`,
    shown.length < diff.length &&
      `The diff is shortened: its last ${diff.length - shown.length} characters are left out. ` +
        `Read the rest with \`${command} -- PATH\` before you give a verdict.`,
  );
}
