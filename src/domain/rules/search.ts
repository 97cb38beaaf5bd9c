// The server searches every issue with these rules, and the board its live cards, so the two agree.

export interface Search {
  q: string;
  label: string;
}

interface Searched {
  repo: string;
  number: number;
  title: string;
  labels: readonly string[];
}

/** `7`, `#7`, `billing#7` or `acme/billing#7`. */
const REFERENCE = /^(?:(.*)#)?(\d+)$/;

/** An issue matches if it has the label, and each word of `q` names it or is in its number, title or labels. */
export function matcherFor({ q, label }: Search): (issue: Searched) => boolean {
  const words = wordsIn(q);
  return (issue) => {
    if (label !== "" && !issue.labels.includes(label)) return false;
    return words.every(
      (word) =>
        names(word, issue) || `#${issue.number} ${issue.title} ${issue.labels.join(" ")}`.toLowerCase().includes(word),
    );
  };
}

/** Whether the query is a reference to this very issue, as `#7` is to 7 and not to 70. */
export function isExactMatch(q: string, issue: Searched): boolean {
  return names(q.trim().toLowerCase(), issue);
}

export function exactFirst(q: string): (one: Searched, other: Searched) => number {
  return (one, other) => Number(isExactMatch(q, other)) - Number(isExactMatch(q, one));
}

function wordsIn(q: string): string[] {
  return q.toLowerCase().split(/\s+/).filter(Boolean);
}

function names(word: string, { repo, number }: Searched): boolean {
  const [, name, digits] = REFERENCE.exec(word) ?? [];
  return Number(digits) === number && (!name || `/${repo.toLowerCase()}`.endsWith(`/${name}`));
}
