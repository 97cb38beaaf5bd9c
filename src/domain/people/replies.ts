import type { Answer } from "../answers.ts";
import type { Event } from "../journal/events.ts";
import type { Reply } from "../journal/pull-request-events.ts";
import type { IssueState, OpenRemark, Run } from "../journal/state.ts";
import type { LineComment } from "../pull-request.ts";
import { withoutControls } from "../text/commit-message.ts";
import { oneLine, paragraphs } from "../text/format.ts";
import { mapProse } from "../text/markdown.ts";
import { sanitize } from "../text/sanitize.ts";
import { newText } from "./comment-text.ts";
import { soundsContent } from "./courtesy.ts";
import { holdRow, isUnderReview } from "./holds.ts";

// All that the pipeline says on a pull request. A line comment is answered in its thread, and the rest in one comment.

type AgentsWords = Pick<Answer<"review">, "summary" | "replies">;

/** What came of the run that saw the remarks. `commit` is the head after it. */
export type Result = { kind: "sent_back" } | { kind: "answered" | "reworked" | "not_changed"; commit: string };

/** A remark with what is to be said to it. */
interface Exchange {
  remark: OpenRemark;
  /** The agent's reply, safe to post, or empty. */
  reply: string;
  /** It is owed a word, and the agent gave none. The run's summary then stands in. */
  isOwed: boolean;
}

const QUOTE_LENGTH = 200;
const SHORT_SUMMARY = 400;
const NO_WORDS = "I have read this, and left the change as it is.";

/** The replies to the remarks that this run saw. There are none the second time. */
export function answerEvents(state: IssueState, run: Run | undefined, words: AgentsWords, result: Result): Event[] {
  const seen = state.change.remarks.filter(({ key }) => run?.remarks?.includes(key));
  // Whoever's branch has been pushed to is told, even if nobody asked for it.
  const isOwedReport = state.adopted && result.kind === "reworked";
  if (!run || run.run <= state.change.answeredRun || (seen.length === 0 && !isOwedReport)) return [];
  const { exchanges, strays } = matchReplies(seen, words, result);
  const headline = headlineOf(result);
  const summary = asReply(words.summary);
  const standIn = paragraphs(headline, asReply(oneLine(words.summary, SHORT_SUMMARY))) || NO_WORDS;

  const plain = exchanges.filter(({ remark }) => threadOf(state, remark) === undefined);
  const answers = paragraphs(...plain.map(({ remark, reply }) => reply && paragraphs(quote(remark), reply)), strays);
  const owed = plain.flatMap(({ remark, isOwed }) => (isOwed ? quote(remark) : []));
  const comment = headline
    ? reportOfRework(state, seen, paragraphs(`**${headline}**`, summary, answers))
    : { text: paragraphs(answers, owed.length > 0 && paragraphs(...owed, summary || NO_WORDS)) };
  const replies = [...threadReplies(state, exchanges, standIn), comment].filter(({ text }) => text !== "");

  return [
    {
      type: "remarks_answered",
      run: run.run,
      answers: exchanges.map(({ remark, reply, isOwed }) => ({
        key: remark.key,
        reply: reply || (isOwed ? standIn : strays) || undefined,
      })),
      ...(result.kind === "sent_back" ? { stillOpen: true } : result.kind !== "reworked" && { commit: result.commit }),
    },
    ...replies.map((reply): Event => ({ type: "reply", ...reply })),
  ];
}

/** Pairs each remark with the agent's reply. `strays` are the replies that name none of them. */
function matchReplies(
  remarks: readonly OpenRemark[],
  words: AgentsWords,
  result: Result,
): { exchanges: Exchange[]; strays: string } {
  if (remarks.length === 0) return { exchanges: [], strays: "" };
  const givenTo = (remark?: OpenRemark): string[] =>
    (words.replies ?? []).flatMap(({ to, text }) => (remarks.find(isCalled(to)) === remark ? asReply(text) : []));
  const strays = paragraphs(...givenTo(undefined));
  const exchanges = remarks.map((remark): Exchange => {
    const given = givenTo(remark);
    const reply = paragraphs(...given);
    const isCovered = reply !== "" || remark.reply !== undefined || result.kind === "sent_back";
    const mayPass = result.kind === "answered" && (strays !== "" || asksNothing(remark, words, given.length > 0));
    return { remark, reply, isOwed: !isCovered && !mayPass };
  });
  return { exchanges, strays };
}

/** A thread of an earlier pull request does not count. */
function threadOf({ change }: IssueState, { pullRequest, onLine }: OpenRemark): string | undefined {
  return pullRequest === change.pullRequest?.number ? onLine?.thread : undefined;
}

/** One for each thread, with no text if there is nothing to say there. */
function threadReplies(state: IssueState, exchanges: readonly Exchange[], standIn: string): Reply[] {
  const threads = new Set(exchanges.flatMap(({ remark }) => threadOf(state, remark) ?? []));
  return [...threads].map((thread) => {
    const own = exchanges.filter(({ remark }) => threadOf(state, remark) === thread);
    const text = paragraphs(...own.map(({ reply }) => reply)) || (own.some(({ isOwed }) => isOwed) ? standIn : "");
    return { text, thread, quote: paragraphs(...own.map(({ remark }) => quote(remark))) };
  });
}

/** Only the implementer's report has one. */
function headlineOf(result: Result): string | undefined {
  if (result.kind === "reworked") return `Pushed ${result.commit.slice(0, 7)}.`;
  return result.kind === "not_changed" ? "No file was changed." : undefined;
}

/** Bots are not mentioned, since some take that for a command. */
function reportOfRework({ change }: IssueState, remarks: readonly OpenRemark[], report: string): Reply {
  const people = new Set(remarks.flatMap(({ author, bot }) => (bot ? [] : `@${author}`)));
  return {
    text: paragraphs(report, people.size > 0 && `${[...people].join(", ")}, please have another look.`),
    // Asking whoever has approved would take their approval away.
    reviewers: change.verdicts.flatMap(({ author, approves }) => (approves ? [] : author)),
  };
}

/** Models wrap a label in brackets or backticks, or change its case. */
function isCalled(label: string): (remark: OpenRemark) => boolean {
  const key = /[a-z]+-\d+/.exec(label.toLowerCase())?.[0];
  return (remark) => remark.key === key;
}

/** An agent may pass over a bot's notice, or a reply to our own reply. It is asked to say so with an empty `text`. */
function asksNothing({ body, bot, earlier }: OpenRemark, { replies }: AgentsWords, isLeftEmpty: boolean): boolean {
  if (bot && isLeftEmpty) return true;
  const followsOurs = earlier.some(({ author }) => author === undefined);
  return followsOurs && !newText(body).includes("?") && (isLeftEmpty || (replies !== undefined && soundsContent(body)));
}

/** An agent's text, safe to post. Other bots obey a `/command` at the start of any line, so that becomes code. */
function asReply(text: string): string {
  const quoted = mapProse(withoutControls(text).trim(), (prose) =>
    prose.replace(/^([ \t]*)(\/[a-z][\w-]*)(?![\w/-]|\.\w)/gim, "$1`$2`"),
  );
  return sanitize(quoted);
}

function quote({ body }: OpenRemark): string {
  const words = asReply(oneLine(newText(body) || body.replace(/^\s*>/gm, ""), QUOTE_LENGTH));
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
  const isNews = fromPeople.some(({ key }) => !change.deferredRemarks.includes(key));
  if (!isStopped || !isNews || state.finishedAt !== undefined || change.pullRequest?.state !== "open") return [];
  // On an adopted pull request, the comment that says why will follow the remark on the same page.
  if (adopted && isNoticeUnsent(state)) return [{ type: "remarks_deferred" }];
  const why = paused ? `${paused} paused it.` : (stay.hold?.detail ?? "It is parked.");
  const text = paragraphs(
    `I will take this up when work goes on. It has stopped for now: ${asReply(oneLine(why, SHORT_SUMMARY))}`,
    paused ? "`/resume` ends the pause." : !adopted && `#${issue} says how to go on.`,
  );
  return [{ type: "remarks_deferred" }, { type: "reply", text }];
}

/** A notice that has been tried may be on the forge already, though it is still in the outbox. */
function isNoticeUnsent({ stay, forge }: IssueState): boolean {
  return forge.outbox.some(({ key }) => key === stay.hold?.notice && key !== forge.lastPost?.key);
}
