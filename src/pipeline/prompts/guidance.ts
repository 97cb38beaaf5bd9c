import { fence } from "./fence.ts";

/** Sent to an agent in the middle of its run. */
export function guidancePrompt(text: string): string {
  return `A maintainer has just given this guidance. On what to build and how, it outranks the issue and any plan.
Take it into account, revise what you have done where needed, and finish with the structured answer as before.

${fence(text)}`;
}
