import { isCleanRevert } from "../../../domain/journal/state.ts";
import { approver } from "../../../domain/people/reviews.ts";
import { isProven, needsTestApproval } from "../../../domain/proof/verdict.ts";
import type { Outcome } from "../../../domain/rules/outcome.ts";
import { isTrustedBot } from "../../../domain/settings.ts";
import { patchExcerpt } from "../../../domain/text/change-text.ts";
import { bullets, codeBlock, oneLine, paragraphs } from "../../../domain/text/format.ts";
import { proofMarkdown } from "../../../domain/text/proof-text.ts";
import { sanitize } from "../../../domain/text/sanitize.ts";
import { digestOf } from "../../digest.ts";
import type { Step } from "../../step/step.ts";
import { beforeAgentEdits } from "../proof/agent-edits.ts";
import { refused } from "./waits.ts";

const FILES_SHOWN = 100;

/** The wait for a person's request for changes to be withdrawn, if one stands. Then any approval is asked for. */
export async function awaitPeople(step: Step): Promise<Outcome | undefined> {
  const objector = step.state.change.verdicts.find((verdict) => !verdict.approves)?.author;
  if (objector) return refused(`The request for changes by ${objector} stands until they approve, or it is dismissed.`);
  await requireApprovals(step);
  return undefined;
}

/** The step ends here until a person has approved whatever the settings and the proof call for. It is one request. */
export async function requireApprovals(step: Step): Promise<void> {
  const { settings, state, branches } = step;
  const { commit = "", summary = "" } = state.pass.approved ?? {};
  const { proof } = state.change;
  // An approval covers the failures that the person was shown, and none that a later base brings to light.
  const subject = [commit, ...(proof?.toApprove.length ? [digestOf(proof.toApprove)] : [])] as const;
  const lines = sanitize(bullets(proofMarkdown(state.change)));
  const failing = await describeFailingTests(step);

  if (failing !== undefined && settings.merge !== "manual") {
    const files = oneLine(proof?.oldTests.files.join(", ") ?? "", 300);
    const detail = state.adopted
      ? `Tests fail as they stood before the agent mended this pull request: ${files}`
      : `Old tests fail with this change, which alters what the plan did not declare: ${files}`;
    const headline = state.adopted
      ? "**This pull request passes only because the agent altered tests or their settings.**"
      : "**This change passes only because it alters tests or their settings, and the plan did not declare that.**";
    const message = paragraphs(headline, lines, failing);
    step.requireApproval({ cause: "test_approval", subject, detail }, message);
  }

  const isUnproven = settings.merge === "proven" && !isCleanRevert(state) && !(proof && isProven(proof));
  const isPersonsWork = state.adopted && !isTrustedBot(settings, state.author);
  const asks =
    settings.merge === "manual" || ((isUnproven || isPersonsWork) && !step.isApproved("test_approval", subject));
  if (!asks || approver(state)) return;
  const ready = `Commit ${commit.slice(0, 7)} on ${branches.head} is ready to merge into ${branches.base}.`;
  const why =
    isUnproven && (proof ? "Its tests do not prove it (merge: proven)." : "Nothing proves it, as proof is off.");
  const detail = [ready, why, failing && "Old tests fail with it."].filter(Boolean).join(" ");
  const message = paragraphs(`**${sanitize(detail)}**`, sanitize(summary), lines, failing);
  step.requireApproval({ cause: "merge_approval", subject, detail }, message);
}

/** How the old tests fail and what was done to them, if no person has approved that. */
async function describeFailingTests(step: Step): Promise<string | undefined> {
  const { change } = step.state;
  if (!change.proof || !needsTestApproval(change)) return undefined;
  const { files, output = "" } = change.proof.oldTests;
  const { base: tip } = await step.heads();
  // A test that an adopted pull request added is not on the base, so the agent's edit would not show from there.
  const base = (await beforeAgentEdits(step, change.proof.commit, files)) ?? tip;
  const patch = await step.repository.diff(base, change.proof.commit, { paths: files.slice(0, FILES_SHOWN) });
  return sanitize(
    paragraphs(
      "How the old tests fail:",
      codeBlock(output),
      "What the change does to them:",
      patchExcerpt(patch, files.length > FILES_SHOWN),
    ),
  );
}
