import type { Plan } from "../../domain/answers.ts";
import { compose, type Part, type PromptContext, quoted, quotedSection, section, whatIsAllowed } from "./context.ts";
import {
  briefText,
  directionSection,
  findingsSection,
  planSection,
  planText,
  routeBacksSection,
} from "./earlier-work.ts";

interface PlanInput {
  mayDiscover: boolean;
  maySplit: boolean;
  previous?: Plan;
  /** What plan review said of the previous plan. */
  concerns: readonly string[];
  /** An undefined answer means that the person said to go on. */
  exchanges: readonly { question: string; answer: string | undefined }[];
}

const APPROACH = `Read the code before you decide: find where the behaviour lives, what calls it, and how it is tested. Aim for the
smallest change that fully resolves the issue and fits the project's conventions. Then choose one \`outcome\`.`;

const REPRODUCE = `For a bug, reproduce it before you plan its fix, and say in \`summary\` what you ran and what you saw. If you cannot
reproduce it, say that too.`;

const TRACE = `For a bug, you cannot reproduce it in this run, so trace the failing input through the code before you plan its fix.`;

const LATE_TESTS = `The implementer sent this issue back, so nothing that you add to \`changes_tests\` now excuses a failing test: a person will be
asked. Keep the entries that still apply.`;

const PLAN = `\`plan\` is the usual outcome. The implementer will have the issue, your plan and the repository, but nothing else
that you learned, and a reviewer will hold the change to your criteria.

- \`summary\`: the approach and why, in a few sentences. For a bug, name the cause.
- \`steps\`: in order, each naming the files and functions to change and what changes, tests and docs included. Name only
  paths that you have seen, or say that they are new. Leave out committing and pushing, which the pipeline does.
- \`acceptance_criteria\`: observable results that a reviewer can confirm, covering all that the issue asks and the edge
  cases that matter.
- \`assumptions\`: each thing that you decided where the issue was silent, so that a person can correct it.
- \`changes_tests\`: the path of each existing test, fixture or snapshot whose expectations this issue changes, and of each
  file that it must change and that decides how the tests run, such as \`package.json\` for its scripts, the Makefile or the
  runner's settings. Search the tests for the behaviour that changes. Every other test is run as it stands now against the
  new code, and a failure waits for a person. Leave out new tests, and files that only gain cases. A narrow glob is fine, but
  one over the whole suite counts for nothing. Give an empty list if there are none.
- \`complexity_score\`: the risk of getting it wrong, from 0 to 10. A typo or a constant is 0 to 1. A local fix with its test
  is 2 to 3. A feature across a few files that follows an existing pattern is 4 to 5. A changed interface, or several
  modules that must change together, is 6 to 7. Data migration, concurrency, security or money is 8 to 10.`;

const DISCOVER = `\`discover\` is right when the code shows that the issue can mean substantially different things, and a plan
would be a guess at what is wanted. Describe the ambiguity in \`summary\`. Another agent researches it, and you plan again.`;

const NO_DISCOVER = `Do not answer \`discover\`: it is not available. Where the issue is unclear, take the most reasonable reading,
plan on it, and state it in \`assumptions\`.`;

const BLOCKED = `\`blocked\` is right when you need a fact or a decision that only a person has, and a wrong guess would be costly or
hard to undo. The work stops until they reply, so prefer a stated assumption. \`summary\` is the question: a single,
specific one, with what you would suggest, that can be answered without opening the code.`;

const SPLIT = `\`split\` is right when the work is too large for one pull request that a person could review. Give two to eight
\`sub_issues\`, each of which can be merged with the project still working. A child's \`title\` and \`body\` must stand alone,
with its scope and acceptance criteria. \`depends_on\` lists the siblings that must merge first, by index from 0, with no
cycles. Do not split tests or docs from their code. Explain the division in \`summary\`.`;

const NO_SPLIT = "Do not answer `split`: this issue must be done as one change.";

const NOTHING_TO_DO = `\`nothing_to_do\` is right when no change is needed: the code already does this, or the issue is a question. It
closes the issue, and \`summary\` is posted to the author, so give the full answer, with the files that show it.`;

export function planPrompt(context: PromptContext, input: PlanInput): string {
  const { state } = context;
  const { brief, routeBacks } = state.understanding;
  return compose(context, {
    role: "You are the plan agent. Decide how this issue should be resolved, and write a plan that another agent can build.",
    material: [
      findingsSection(state),
      brief &&
        section(
          "The discovery brief",
          briefText(brief.brief),
          quoted("Faults in the brief that were not resolved. Allow for them:", brief.openFindings),
        ),
      directionSection(state),
      quotedSection(
        "Help that is missing",
        "These helpers failed, so look into their part yourself:",
        state.planning.missingHelp.map(({ helper, reason }) => `${helper}: ${reason}`),
      ),
      planSection(state, "The plan on record from earlier"),
      routeBacksSection(state),
      input.previous && section("Your previous plan", planText(input.previous)),
      quotedSection("Plan review", "Resolve each concern, or say in the summary why it is mistaken:", input.concerns),
      exchangesSection(input.exchanges),
    ],
    task: [
      whatIsAllowed(context),
      APPROACH,
      context.scratchSetup ? REPRODUCE : TRACE,
      routeBacks.length > 0 && "The issue was sent back. Say in `summary` how your answer deals with the reason.",
      input.previous && "Your answer replaces the previous plan, so give it whole, not only what has changed.",
      PLAN,
      state.understanding.declaredTests && LATE_TESTS,
      input.mayDiscover ? DISCOVER : NO_DISCOVER,
      BLOCKED,
      input.maySplit ? SPLIT : NO_SPLIT,
      NOTHING_TO_DO,
    ],
  });
}

function exchangesSection(exchanges: PlanInput["exchanges"]): Part {
  return (
    exchanges.length > 0 &&
    section(
      "What a person has told you",
      "Act on these replies, and do not ask the same thing again.",
      ...exchanges.flatMap(({ question, answer }) => [
        quoted("They were asked:", question),
        quoted("They replied:", answer) || "They said to go on with your own judgement. State what you assume.",
      ]),
    )
  );
}
