import type { Checkout } from "../../app/operations/checkout.ts";
import { paragraphs } from "../../domain/text/format.ts";
import { summarizePaths } from "../../domain/text/path-list.ts";
import { commandLine } from "../../domain/text/shell.ts";
import { printable } from "../terminal.ts";
import { invocation } from "./invocation.ts";

/** Where the work is, and how to hand it back. */
export function checkoutText(checkout: Checkout, options: Parameters<typeof invocation>[0]): string {
  const { number, branch, commit, directory, conflicts, changed_settings, push_to, label, paused, under_way } =
    checkout;
  const issue = (...words: string[]): string => `${invocation(options)} issue ${commandLine(words)}`;
  const say = (body: string): string => issue("comment", String(number), "--body", body);
  const steps = [
    // Git lets nobody push to a branch that is checked out.
    push_to === null
      ? `${commandLine(["git", ...(directory === null ? [] : ["-C", directory]), "switch", "--detach"])}    # so that the pipeline can add to the branch`
      : commandLine(["git", "push", push_to, branch]),
    label !== null && issue("edit", String(number), "--add-label", label),
    (paused || under_way) && `${say("/resume")}${paused ? "" : "    # if you paused it"}`,
  ];
  const place = directory === null ? "" : `, checked out in ${directory}`;
  return printable(
    paragraphs(
      `The work on #${number} so far (${commit.slice(0, 7)}) is on the branch ${branch}${place}.`,
      changed_settings.length > 0 &&
        `It changes HydraFlow's own settings, so read these before you run HydraFlow on that branch: ${changed_settings.join(", ")}`,
      directory === null &&
        `Your checkout was left as it is. Commit or stash any changes, then run \`${commandLine(["git", "switch", branch])}\`. Or use --dir.`,
      conflicts.length > 0 &&
        `The unpushed work conflicts with what was pushed, in: ${summarizePaths(conflicts).join(", ")}`,
      under_way &&
        `The pipeline is still working on it. Stop that, and run \`checkout\` again to get a running agent's edits too:\n  ${say("/pause")}`,
      `To hand it back, commit, and then:\n${steps.flatMap((step) => (step ? `  ${step}` : [])).join("\n")}`,
    ),
  );
}
