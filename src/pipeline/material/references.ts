import { kindOf } from "../../domain/errors.ts";
import type { Issue } from "../../domain/issue.ts";
import { fold } from "../../domain/journal/fold.ts";
import { standingComments } from "../../domain/journal/state.ts";
import { saysSomething } from "../../domain/people/comment-text.ts";
import { redact } from "../../domain/rules/secrets.ts";
import { referencesIn } from "../../domain/text/issue-numbers.ts";
import { unmarkedComments } from "../../domain/text/posting.ts";
import type { Pipeline } from "../pipeline.ts";
import type { Reference } from "../prompts/references.ts";
import { hasTrustedAuthor, isByTrustedPerson, withRememberedPermissions } from "../sync/trust.ts";
import type { PlannedRun } from "./planned-run.ts";

type Reader = Pick<Pipeline, "repo" | "forge" | "store" | "settings" | "secrets">;

const MAX_REFERENCES = 8;
const MAX_COMMENTS = 20;

/** What the issue's text and comments refer to, and what blocks it, as the forge shows them now. */
export async function readReferences(source: Reader, { number, state }: PlannedRun): Promise<Reference[]> {
  const reader = withRememberedPermissions(source);
  const texts = [state.title, state.body, ...standingComments(state).map(({ body }) => body)];
  const numbers = new Set([
    ...texts.flatMap((text) => referencesIn(text, reader.settings.forge.repo)),
    ...state.forge.blockers.flatMap((blocker) => (blocker.repo ? [] : blocker.number)),
  ]);
  // The prompt has these already. The local forge numbers pull requests apart from issues.
  for (const known of [number, state.parent?.number, reader.forge.server && state.change.pullRequest?.number]) {
    if (known) numbers.delete(known);
  }
  const references: Reference[] = [];
  for (const other of numbers) {
    const isPastLimit = references.length >= MAX_REFERENCES;
    references.push(isPastLimit ? { number: other, leftOut: "too_many" } : await read(reader, other));
  }
  return references;
}

async function read(reader: Reader, number: number): Promise<Reference> {
  try {
    const issue = await reader.forge.readIssue(number);
    if (!issue) return { number, leftOut: "missing" };
    return (await hasTrustedAuthor(reader, issue)) ? await quote(reader, issue) : { number, leftOut: "outsider" };
  } catch (error) {
    // Trying the step again costs nothing, and a run without the text may cost a whole cycle.
    if (kindOf(error) !== "lasting") throw error;
    return { number, leftOut: "unreadable" };
  }
}

async function quote(reader: Reader, issue: Issue): Promise<Reference> {
  const { number, isPullRequest, closedAs } = issue;
  const clean = (text: string): string => redact(text, reader.secrets());
  const written = unmarkedComments(issue.comments).filter(({ body }) => saysSomething(body));
  const comments = [];
  for (const comment of written.slice(-MAX_COMMENTS)) {
    if (await isByTrustedPerson(reader, comment)) comments.push({ author: comment.author, body: clean(comment.body) });
  }
  const { place, change, understanding } = fold(await reader.store.journals.read({ repo: reader.repo, number }));
  return {
    ...{ number, isPullRequest, closedAs, comments, state: issue.state },
    ...{ title: clean(issue.title), body: clean(issue.body), commentCount: written.length },
    mergedInto: place === "merged" ? change.branches?.base : undefined,
    direction: understanding.direction?.text,
  };
}
