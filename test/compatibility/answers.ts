// Scripts for agent.sh.

/** Replaces the role's usual answer. */
export const answer = (fields: object) => `answer='${JSON.stringify(fields).slice(1, -1)}'`;

/** Never answers. The file `hung/TITLE` in the site says that it has got this far. */
export const HANG = 'mkdir -p "$site/hung"; touch "$site/hung/$title"; exec sleep 300';

export const VAGUE = answer({
  verdict: "ready",
  clarity_score: 3,
  needs_discovery: true,
  reason: "It names no format.",
});

export const BRIEF = {
  intent: "People want their data out of the shop.",
  affected_area: "The report page",
  acceptance_criteria: ["The data can be taken out."],
  opportunities: ["Offer a download.", "Send a weekly mail."],
  needs_human_choice: true,
};

export const QUESTION = {
  outcome: "ask",
  question: "How should people get their data?",
  options: [
    { title: "CSV download", approach: "A button exports the table.", tradeoffs: "Manual each time." },
    { title: "Weekly mail", approach: "A job mails the table.", tradeoffs: "Needs a mail server." },
  ],
  recommended: 0,
};

export const BLOCKED = answer({ outcome: "blocked", summary: "Which currency?" });

export const NOTHING_TO_DO = answer({ outcome: "nothing_to_do", summary: "It works already." });

/** Each child depends on the one before it. */
export function split(...titles: string[]) {
  const children = titles.map((title, n) => ({ title, body: "One part.", depends_on: n > 0 ? [n - 1] : [] }));
  return answer({ outcome: "split", summary: "It is too large for one change.", sub_issues: children });
}
