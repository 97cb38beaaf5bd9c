import type { ReactElement, ReactNode } from "react";
import { Link } from "wouter";
import { commentText } from "../../src/domain/attached-files.ts";
import type { IssueRef } from "../../src/domain/issue.ts";
import { oneLine } from "../../src/domain/text/format.ts";
import { FILES_PREFIX, useDraftFiles } from "../actions/draft-files.ts";
import { useDraft, useDraftNames } from "../actions/drafts.ts";
import { issueKey, issuePath } from "../components/format.ts";
import { useBoard } from "../queries.ts";

/** Leads back to what was typed for issues that have since left the inbox. */
export function UnsentText({ except }: { except: readonly string[] }): ReactNode {
  const repos = useBoard().data?.repos ?? [];
  const names = new Set(useDraftNames().map((name) => name.replace(FILES_PREFIX, "")));
  const issues = [...names].flatMap((name) => {
    const [, repo, number] = /^(.*)#(\d+)$/.exec(name) ?? [];
    // Another project's dashboard may have had this address before.
    const isOurs = repos.some((one) => one.name === repo);
    return repo && isOurs && !except.includes(name) ? [{ repo, number: Number(number) }] : [];
  });
  if (issues.length === 0) return null;
  return (
    <section className="unsent">
      <h2>Typed, and not sent</h2>
      {issues.map((issue) => (
        <Unsent key={issueKey(issue)} issue={issue} />
      ))}
    </section>
  );
}

function Unsent({ issue }: { issue: IssueRef }): ReactElement {
  const [draft] = useDraft(issueKey(issue));
  const files = useDraftFiles(issueKey(issue));
  return (
    <p>
      <Link href={issuePath(issue)}>{issueKey(issue)}</Link> <q>{oneLine(commentText(draft, files))}</q>
    </p>
  );
}
