import type { IssueState, OpenRemark } from "../../domain/journal/state.ts";
import { cut, oneLine, paragraphs } from "../../domain/text/format.ts";
import { type Part, quoted, quotedSection, section } from "./context.ts";
import { fence } from "./fence.ts";

const MAX_LENGTH = 20_000;
const ANSWERED_SHOWN = 30;

/** How to word a reply, for either role. */
export const REPLY_STYLE = `A reply is posted as it is, under the remark. Write as a colleague would: the answer first, in a few plain sentences, with
the file or the evidence that it rests on. No greeting, no thanks, no restating of the remark, and no label.`;

export function remarksSection({ change: { remarks } }: IssueState): Part {
  return (
    remarks.length > 0 &&
    section(
      "Remarks on the pull request",
      "These wait for a change or a reply. Each stands under its label. A bot can be wrong, so check what it says.",
      ...remarks.map(remarkText),
    )
  );
}

function remarkText({ key, author, bot, body, onLine, earlier, reply }: OpenRemark): string {
  const text = body.length > MAX_LENGTH ? `${cut(body, MAX_LENGTH)}\n[The rest is left out.]` : body;
  const place = onLine && `${onLine.path}${onLine.line === undefined ? "" : `, line ${onLine.line}`}`;
  return paragraphs(
    `### ${key}`,
    onLine && `It is on this file, at the last line shown:\n${fence(paragraphs(place, onLine.hunk), "verbatim")}`,
    earlier.length > 0 &&
      `Before it in the thread:\n${earlier.map((post) => fence(`${post.author ?? "HydraFlow"} wrote:\n\n${post.body}`)).join("\n")}`,
    `The remark:\n${fence(`${author}${bot ? ", a bot," : ""} wrote:\n\n${text.trim() || "(A request for changes, with no summary.)"}`)}`,
    quoted("This reply has been posted already:", reply),
  );
}

export function answeredRemarksSection({ change: { answeredRemarks } }: IssueState): Part {
  const exchanges = answeredRemarks.slice(-ANSWERED_SHOWN).map(({ author, onLine, body, reply }) => {
    const remark = `${author}${onLine ? `, on ${onLine.path}` : ""}: ${oneLine(body, 1000)}`;
    return reply === undefined ? remark : `${remark}\n  Reply: ${oneLine(reply, 1000)}`;
  });
  const lead = "These have been answered, and need no reply. What they asked for must still hold in the change:";
  return quotedSection("Earlier remarks on the pull request", lead, exchanges);
}
