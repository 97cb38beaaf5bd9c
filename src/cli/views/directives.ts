import type { Directive } from "../../domain/people/comment-text.ts";

/** The pipeline's own table is not imported, since help must not load the pipeline. */
const DIRECTIVES: Readonly<Record<Directive["verb"], readonly [argument: string, effect: string]>> = {
  approve: ["", "approve the plan, tests, push, merge or text that waits"],
  choose: ["LETTER", "answer a lettered question"],
  steer: ["TEXT", "guide this run and every later one"],
  pause: ["", "end the current run, and hold the issue in its stage"],
  resume: ["", "lift a pause, or restart an issue that waits for a person"],
  abort: ["", "end the current run, and hand the issue to a person"],
  redo: ["STAGE", "start triage, plan, implement or review over"],
  include: ["@login", "let that outsider's comments reach the agents"],
  remember: ["TEXT", "add a lesson to the repository's instructions"],
  revert: ["[WHY]", "take a merged change out again"],
};

export function directivesHelp(): string {
  const lines = Object.entries(DIRECTIVES).map(
    ([verb, [argument, effect]]) => `  ${`/${verb} ${argument}`.padEnd(18)}${effect}`,
  );
  return `\nDirectives, at the start of a comment:\n${lines.join("\n")}`;
}
