import type { IssueView } from "../../app/operations/issues.ts";
import { type AttachedFile, isTooLarge, SIZE_LIMIT, sizeText } from "../../domain/attached-files.ts";
import { withoutChildMarker } from "../../domain/rules/epic.ts";
import { markerOf } from "../../domain/text/posting.ts";
import { painterFor, printable, printableLine, widthOf } from "../terminal.ts";
import { readableComment } from "./comment.ts";
import { hang } from "./layout.ts";
import { stageWord } from "./words.ts";

export function issueView(issue: IssueView, stream: NodeJS.WriteStream): string {
  const paint = painterFor(stream);
  const indented = (text: string): string => hang("  ", printable(text).trim(), widthOf(stream) - 1);
  const withFiles = (text: string, files: readonly AttachedFile[]): string =>
    [text, ...files.map((file) => `  ${paint("dim", "Attachment:")} ${describeFile(file)}`)].join("\n");
  const description =
    issue.body.trim() === "" ? paint("dim", "  No description.") : indented(withoutChildMarker(issue.body));
  const pull = issue.pull_request;
  const facts = [
    stageWord(paint, issue.stage, issue.state),
    printableLine(issue.labels.join(", ")),
    pull && `pull request ${pull.number} (${pull.state}) from ${printableLine(pull.branch)}`,
  ];
  return [
    `${paint("bold", `#${issue.number} ${printableLine(issue.title)}`)}\n${facts.filter(Boolean).join(" · ")}`,
    withFiles(description, issue.attachments),
    ...issue.comments.map(({ author, body, attachments }) => {
      // On the local forge, and with a person's own token, the pipeline and the person share an account.
      const name = markerOf(body) ? `${author} (HydraFlow)` : author;
      return `${paint("bold", printableLine(name))} wrote:\n${withFiles(indented(readableComment(body)), attachments)}`;
    }),
  ].join("\n\n");
}

function describeFile(file: AttachedFile): string {
  if (file.size === null) return printableLine(file.name);
  return `${printableLine(file.name)} (${sizeText(file.size)}${isTooLarge(file) ? `, over the limit of ${SIZE_LIMIT}` : ""})`;
}
