import { type Attachment, type IssueText, MAX_ATTACHMENTS } from "../../domain/attachments.ts";
import { isAbort, kindOf, messageOf, UserError } from "../../domain/errors.ts";
import { type IssueState, standingComments } from "../../domain/journal/state.ts";
import { redact } from "../../domain/rules/secrets.ts";
import { oneLine, plural } from "../../domain/text/format.ts";
import type { Forge } from "../../ports/forge.ts";
import type { LentFile } from "../../ports/workspace.ts";
import type { Pipeline } from "../pipeline.ts";
import { mayStartWork } from "../sync/trust.ts";
import type { PlannedRun } from "./planned-run.ts";

type Reader = Pick<Pipeline, "forge" | "settings" | "secrets">;
type LeftOut = IssueState["attachments"]["leftOut"];

const MAX_NAMED = 20;
const NAME_LENGTH = 200;
const TOO_MANY = `Agents get only the first ${MAX_ATTACHMENTS} files.`;
const TOO_LATE = "It was added to an outsider's text after that was vouched for. Attach it to a comment of your own.";

/** Downloads the files of the issue and its trusted comments. One that cannot be had is named, and stops nothing. */
export async function fetchAttachments(
  reader: Reader,
  run: PlannedRun,
): Promise<{ files: LentFile[]; leftOut: LeftOut }> {
  const files: LentFile[] = [];
  const leftOut: LeftOut = [];
  const reasonOf = (error: unknown): string => oneLine(redact(messageOf(error), reader.secrets()), 300);
  const listed = await listAttachments(reader.forge, run).catch((error: unknown) => {
    // Trying the step again costs nothing.
    if (kindOf(error) !== "lasting") throw error;
    leftOut.push({ name: "Any files", reason: `They could not be listed. ${reasonOf(error)}` });
    return [];
  });

  for (const [index, attachment] of listed.entries()) {
    const name = oneLine(attachment.name, NAME_LENGTH);
    if (index >= MAX_ATTACHMENTS) leftOut.push({ name, reason: TOO_MANY });
    else if (!(await isVouchedFor(reader, run.state, attachment))) leftOut.push({ name, reason: TOO_LATE });
    else {
      try {
        files.push({ name, bytes: await attachment.read() });
      } catch (error) {
        if (!(error instanceof UserError) || isAbort(error)) throw error;
        leftOut.push({ name, reason: reasonOf(error) });
      }
    }
  }
  const rest = leftOut.splice(MAX_NAMED);
  if (rest.length > 0) leftOut.push({ name: plural(rest.length, "more file"), reason: TOO_MANY });
  return { files, leftOut };
}

export async function listAttachments(
  forge: Pick<Forge, "listAttachments">,
  { number, state }: Pick<PlannedRun, "number" | "state">,
): Promise<Attachment[]> {
  const texts = new Map<number, IssueText[]>([[number, [{ body: state.body }]]]);
  for (const { id, body, key, on = number } of standingComments(state)) {
    if (key === undefined) texts.set(on, [...(texts.get(on) ?? []), { comment: id, body }]);
  }
  const listed: Attachment[] = [];
  for (const [on, written] of texts) listed.push(...(await forge.listAttachments(on, written)));
  return listed;
}

/** On Gitea, an author can add a file to a text at any time, and leave the words as they are. */
async function isVouchedFor(reader: Reader, state: IssueState, { comment, at = 0 }: Attachment): Promise<boolean> {
  if (comment === undefined) return at <= state.recordedAt || mayStartWork(reader, state.author);
  const heard = state.comments.find(({ id, key }) => id === comment && key === undefined);
  return heard !== undefined && (at <= heard.at || !(heard.outsider || heard.included));
}
