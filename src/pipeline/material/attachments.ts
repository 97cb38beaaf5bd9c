import { type Attachment, DOWNLOAD_MS, type IssueText, MAX_ATTACHMENTS } from "../../domain/attachments.ts";
import { isAbort, kindOf, messageOf, UserError } from "../../domain/errors.ts";
import { heardComment, type IssueState, standingComments } from "../../domain/journal/state.ts";
import { redact } from "../../domain/rules/secrets.ts";
import { oneLine, plural } from "../../domain/text/format.ts";
import type { Clock } from "../../ports/clock.ts";
import type { Forge } from "../../ports/forge.ts";
import type { LentFile } from "../../ports/workspace.ts";
import type { Pipeline } from "../pipeline.ts";
import { mayStartWork } from "../sync/trust.ts";
import type { PlannedRun } from "./planned-run.ts";

type Reader = Pick<Pipeline, "forge" | "settings" | "secrets" | "clock">;
type LeftOut = IssueState["attachments"]["leftOut"];

const MAX_NAMED = 20;
const NAME_LENGTH = 200;
const TOO_MANY = `Agents get only the first ${MAX_ATTACHMENTS} files.`;
const TOO_LATE = "It was added to an outsider's text after that was vouched for. Attach it to a comment of your own.";
const NOT_VOUCHED_FOR = "The issue is an outsider's, and no trusted person has labelled it as it stands.";
const TOO_SLOW = `It did not arrive within ${DOWNLOAD_MS / 60_000} minutes.`;

/** Downloads the files of the issue and its trusted comments. One that cannot be had is named, and stops nothing. */
export async function fetchAttachments(
  reader: Reader,
  run: PlannedRun,
): Promise<{ files: LentFile[]; leftOut: LeftOut }> {
  const leftOut: LeftOut = [];
  const reasonOf = (error: unknown): string => oneLine(redact(messageOf(error), reader.secrets()), 300);
  const listed = await listAttachments(reader.forge, run).catch((error: unknown) => {
    // Trying the step again costs nothing.
    if (kindOf(error) !== "lasting") throw error;
    leftOut.push({ name: "Any files", reason: `They could not be listed. ${reasonOf(error)}` });
    return [];
  });

  const results = await withDeadline(reader.clock, run.signal, (signal) =>
    listed.map(async (attachment, index): Promise<LentFile | LeftOut[number]> => {
      const name = oneLine(attachment.name, NAME_LENGTH);
      const reason = index >= MAX_ATTACHMENTS ? TOO_MANY : await whyWithheld(reader, run, attachment);
      if (reason) return { name, reason };
      try {
        return { name, bytes: await readUntil(signal, attachment) };
      } catch (error) {
        run.signal?.throwIfAborted();
        if (signal.aborted) return { name, reason: TOO_SLOW };
        if (!(error instanceof UserError) || isAbort(error)) throw error;
        return { name, reason: reasonOf(error) };
      }
    }),
  );
  leftOut.push(...results.filter((result) => "reason" in result));
  const rest = leftOut.splice(MAX_NAMED);
  if (rest.length > 0) leftOut.push({ name: plural(rest.length, "more file"), reason: TOO_MANY });
  return { files: results.filter((result) => "bytes" in result), leftOut };
}

/** Waits for all the downloads. Their signal ends them at the deadline, with `stop`, or once one of them has thrown. */
async function withDeadline<T>(
  clock: Clock,
  stop: AbortSignal | undefined,
  start: (signal: AbortSignal) => Promise<T>[],
): Promise<T[]> {
  const deadline = new AbortController();
  const cancel = clock.after(DOWNLOAD_MS, () => deadline.abort());
  try {
    return await Promise.all(start(AbortSignal.any(stop ? [stop, deadline.signal] : [deadline.signal])));
  } finally {
    cancel();
    deadline.abort();
  }
}

/** Gives up at once, though `read` may be waiting for a look-up that others share and no signal ends. */
function readUntil(signal: AbortSignal, attachment: Attachment): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    attachment.read(signal).then(resolve, reject);
  });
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

async function whyWithheld(reader: Reader, run: PlannedRun, attachment: Attachment): Promise<string | undefined> {
  if (run.withholdFiles) return NOT_VOUCHED_FOR;
  return (await isVouchedFor(reader, run.state, attachment)) ? undefined : TOO_LATE;
}

/** On Gitea, an author can add a file to a text at any time, and leave the words as they are. */
async function isVouchedFor(reader: Reader, state: IssueState, { comment, at = 0 }: Attachment): Promise<boolean> {
  if (comment === undefined) return at <= state.recordedAt || mayStartWork(reader, state.author);
  const heard = heardComment(state, comment);
  return heard !== undefined && (at <= heard.at || !(heard.outsider || heard.included));
}
