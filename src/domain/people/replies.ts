import type { Answer } from "../answers.ts";
import type { Event } from "../journal/events.ts";
import type { IssueState, OpenRemark, Run } from "../journal/state.ts";
import type { LineComment } from "../pull-request.ts";
import { withoutControls } from "../text/commit-message.ts";
import { oneLine, paragraphs } from "../text/format.ts";
import { splitAtFences } from "../text/markdown.ts";
import { sanitize } from "../text/sanitize.ts";
import { newText } from "./comment-text.ts";
import { holdRow, isUnderReview } from "./holds.ts";

// All that the pipeline says on a pull request. A line comment is answered in its thread, and the rest in one comment.

type AgentsWords = Pick<Answer<"review">, "summary" | "replies">;

/** What came of the run that saw the remarks. `commit` is the head after it. */
export type Result = { kind: "sent_back" } | { kind: "answered" | "reworked" | "not_changed"; commit: string };

const QUOTE_LENGTH = 200;
const SHORT_SUMMARY = 400;

/** The replies to the remarks that this run saw. Where the agent gave none for one, its summary stands in. */
export function answerEvents(state: IssueState, run: Run | undefined, words: AgentsWords, result: Result): Event[] {
  const seen = state.change.remarks.filter((remark) => run?.remarks?.includes(remark.key) && remark.run !== run.run);
  if (!run || seen.length === 0) return [];
  const given = (words.replies ?? []).map(({ to, text }) => ({ text, remark: seen.find(isCalled(to)) }));
  const textsFor = (remark: OpenRemark | undefined): string[] =>
    given.flatMap((reply) => (reply.remark === remark && reply.text.trim() !== "" ? asReply(reply.text) : []));
  const strays = textsFor(undefined);
  const isRework = result.kind === "reworked" || result.kind === "not_changed";

  const lacksReply = (remark: OpenRemark): boolean => {
    if (result.kind === "sent_back" || remark.reply !== undefined || textsFor(remark).length > 0) return false;
    if (isRework) return true;
    const isLeftEmpty = given.some((reply) => reply.remark === remark);
    return strays.length === 0 && !needsNoReply(remark, words, isLeftEmpty);
  };
  const headline =
    isRework && (result.kind === "reworked" ? `Pushed ${result.commit.slice(0, 7)}.` : "No change was made.");
  const standIn = [headline, asReply(oneLine(words.summary, SHORT_SUMMARY))].filter(Boolean).join(" ");

  const threadOf = ({ pullRequest, onLine }: OpenRemark): string | undefined =>
    pullRequest === state.change.pullRequest?.number ? onLine?.thread : undefined;
  const inThread = (thread: string | undefined): OpenRemark[] => seen.filter((remark) => threadOf(remark) === thread);
  const threadReplies = [...new Set(seen.flatMap((remark) => threadOf(remark) ?? []))].map((thread) => {
    const remarks = inThread(thread);
    const text = paragraphs(...remarks.flatMap(textsFor)) || (remarks.some(lacksReply) ? standIn || NO_WORDS : "");
    return { text, thread };
  });

  const plain = inThread(undefined);
  const unanswered = plain.filter(lacksReply);
  const people = isRework ? [...new Set(seen.flatMap(({ author, bot }) => (bot ? [] : author)))] : [];
  const text = paragraphs(
    headline && paragraphs(`**${headline}**`, asReply(words.summary)),
    ...plain.map((remark) => textsFor(remark).length > 0 && paragraphs(quote(remark), ...textsFor(remark))),
    ...strays,
    !isRework && unanswered.length > 0 && paragraphs(...unanswered.map(quote), asReply(words.summary) || NO_WORDS),
    people.length > 0 && `${people.map((login) => `@${login}`).join(", ")}, please have another look.`,
  );
  // Asking whoever has approved would take their approval away.
  const reviewers = state.change.verdicts.flatMap(({ author, approves }) => (isRework && !approves ? author : []));

  const answers = seen.map((remark) => ({
    key: remark.key,
    reply: paragraphs(...textsFor(remark)) || (lacksReply(remark) ? standIn : paragraphs(...strays)) || undefined,
  }));
  const commit = result.kind === "answered" || result.kind === "not_changed" ? result.commit : undefined;
  return [
    { type: "remarks_answered", answers, run: run.run, commit, stillOpen: result.kind === "sent_back" || undefined },
    ...[...threadReplies, { text, reviewers }].flatMap((reply): Event[] =>
      reply.text ? [{ type: "reply", ...reply }] : [],
    ),
  ];
}

const NO_WORDS = "I have read this, and left the change as it is.";

/** Models wrap a label in brackets or backticks, or change its case. */
function isCalled(label: string): (remark: OpenRemark) => boolean {
  const key = /[a-z]+-\d+/.exec(label.toLowerCase())?.[0];
  return (remark) => remark.key === key;
}

/** An agent may pass over a bot's notice, or a reply to our own reply, if that asks nothing. */
function needsNoReply({ body, bot, earlier }: OpenRemark, { replies }: AgentsWords, isLeftEmpty: boolean): boolean {
  if (bot && isLeftEmpty) return true;
  const followsOurs = earlier.some(({ author }) => author === undefined);
  return followsOurs && replies !== undefined && !newText(body).includes("?");
}

/** An agent's text, safe to post. Other bots obey a `/command` at the start of any line, so that becomes code. */
function asReply(text: string): string {
  const parts = splitAtFences(withoutControls(text).trim());
  const quoted = parts.map(({ text: part, fence }) =>
    fence ? part : part.replace(/^([ \t]*)(\/[a-z][\w-]*)(?![\w/-]|\.\w)/gim, "$1`$2`"),
  );
  return sanitize(quoted.join("\n"));
}

function quote({ body }: OpenRemark): string {
  const words = asReply(oneLine(newText(body), QUOTE_LENGTH));
  return words && `> ${words}`;
}

/** The answer to "LGTM", which costs no run. */
export function pointToApprove(
  state: IssueState,
  { key, author, onLine }: { key: string; author: string; onLine?: LineComment },
): Event[] {
  if (state.finishedAt !== undefined) return [];
  const objects = state.change.verdicts.some((verdict) => verdict.author === author && !verdict.approves);
  const text = objects
    ? "Thanks. Your request for changes stands until you submit an approving review. Neither words nor `/approve` lift it."
    : holdRow(state)?.approve === "grant"
      ? "Thanks. Words alone approve nothing here, so reply `/approve` if it should go ahead."
      : "Thanks. That approves nothing by itself. If this needs an approval, I will ask, and `/approve` then gives it.";
  return [
    { type: "remarks_answered", answers: [{ key }] },
    { type: "reply", text, thread: onLine?.thread },
  ];
}

/** Says so, once, where no run is going to answer people's remarks: the pull request has merged, or work has stopped. */
export function unansweredEvents(state: IssueState, issue: number): Event[] {
  const { change, stay, paused, adopted } = state;
  const fromPeople = change.remarks.filter(({ bot }) => !bot);
  if (change.pullRequest?.state === "merged" && change.remarks.length > 0) {
    const text = paragraphs(
      ...fromPeople.map(quote),
      "This was merged before I could act on that. If something should still change, please file an issue.",
    );
    const answers = change.remarks.map(({ key }) => ({ key }));
    return [
      { type: "remarks_answered", answers },
      ...(fromPeople.length > 0 ? [{ type: "reply", text } as const] : []),
    ];
  }

  const isStopped = paused !== undefined || (holdRow(state) && !isUnderReview(state));
  const isNews = fromPeople.some(({ deferred }) => !deferred);
  if (!isStopped || !isNews || state.finishedAt !== undefined || change.pullRequest?.state !== "open") return [];
  // The comment that says why is about to be posted on this very page.
  if (adopted && state.forge.outbox.length > 0) return [{ type: "remarks_deferred" }];
  const why = stay.hold?.detail ?? (paused ? `${paused} paused it.` : "It is parked.");
  const text = paragraphs(
    `I will take this up when work goes on. It has stopped for now: ${asReply(oneLine(why, SHORT_SUMMARY))}`,
    paused ? "`/resume` ends the pause." : !adopted && `#${issue} says how to go on.`,
  );
  return [{ type: "remarks_deferred" }, { type: "reply", text }];
}
