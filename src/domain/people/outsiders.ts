import type { Comment } from "../issue.ts";
import type { Event } from "../journal/events.ts";
import { heardComment, type IssueState } from "../journal/state.ts";
import { codeSpan, firstFew, plural } from "../text/format.ts";
import { unmarkedComments } from "../text/posting.ts";
import { directiveIn, loginsIn } from "./comment-text.ts";

// Outsiders' comments stay out of prompts, until a trusted person vouches for them with `/include`.

const MAX_INCLUDED = 20;

/** What the comment admits, if it is an `/include`, and the reply that says so. */
export function includeEvents(
  state: IssueState,
  order: Comment,
  comments: readonly (Comment & { on?: number })[],
): { events: Event[]; reply: string } | undefined {
  const directive = directiveIn(order.body);
  const logins = directive?.verb === "include" ? loginsIn(directive.text) : [];
  if (logins.length === 0) return undefined;

  const isNamed = (author: string): boolean =>
    [author, author.replace(/\[bot\]$/, "")].some((one) => logins.includes(one));
  const isEarlier = ({ id, at }: Comment): boolean => at < order.at || (at === order.at && id < order.id);
  const lacks = ({ id, body }: Comment): boolean => {
    const heard = heardComment(state, id);
    return !heard || (Boolean(heard.outsider || heard.included) && heard.body !== body);
  };
  const theirs = unmarkedComments(comments).filter(
    (one) => isNamed(one.author.toLowerCase()) && isEarlier(one) && lacks(one),
  );
  // Whoever vouched has not seen an edit that came between their comment and our reading it.
  const unchanged = theirs.filter(({ editedAt = 0 }) => editedAt <= order.at);
  const taken = unchanged.slice(-MAX_INCLUDED);

  const who = logins.map(codeSpan).join(" or ");
  const sentences = [
    theirs.length === 0 && `No comment by ${who} was left out here, so nothing changes.`,
    taken.length > 0 &&
      `From the next run on, agents get ${plural(taken.length, "comment")} by ${who}. A later comment or edit needs another \`/include\`.`,
    unchanged.length > taken.length && `One \`/include\` takes the latest ${MAX_INCLUDED}.`,
    theirs.length > unchanged.length &&
      `Left out, as edited after you wrote \`/include\`: ${plural(theirs.length - unchanged.length, "comment")}.`,
  ];
  return {
    events: taken.map(({ id, author, body, on }) => ({ type: "included", id, author, body, on })),
    reply: sentences.filter(Boolean).join(" "),
  };
}

/** The author of each of these comments that has been read, and reaches no prompt. */
export function authorsLeftOut(state: IssueState, comments: readonly Comment[]): string[] {
  const heard = new Set(state.comments.map(({ id }) => id));
  const seen = new Set(state.forge.seenComments);
  return comments.filter(({ id }) => seen.has(id) && !heard.has(id)).map(({ author }) => author);
}

export function describeLeftOut(authors: readonly string[]): string {
  const who = firstFew([...new Set(authors)].map(codeSpan), 5);
  return `${plural(authors.length, "comment")} by ${who}, whom the pipeline does not trust. \`/include @login\` lets agents read that person's.`;
}
