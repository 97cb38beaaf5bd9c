import type { Brief } from "../answers.ts";
import { wordsOf } from "../text/format.ts";

/** What code can find wrong with a brief, before an agent is paid to judge the rest. */
export function checkBrief(brief: Brief, issue: { title: string; body: string }): string[] {
  const intent = wordsOf(brief.intent);
  const issueTexts = [issue.title, issue.body, `${issue.title} ${issue.body}`].map(wordsOf);
  const findings = [
    brief.intent.trim() === "" && "The intent is empty.",
    brief.affected_area.trim() === "" && "The affected area is empty.",
    brief.acceptance_criteria.every((criterion) => criterion.trim() === "") && "There are no acceptance criteria.",
    intent !== "" && issueTexts.includes(intent) && "The intent only repeats the issue. Say what is wanted, and why.",
  ];
  return findings.filter((finding) => typeof finding === "string");
}
