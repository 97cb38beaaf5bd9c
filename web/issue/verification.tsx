import type { ReactNode } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { withoutControls } from "../../src/domain/text/commit-message.ts";
import { Badge } from "../components/badge.tsx";
import { keyed } from "../components/format.ts";
import { Markdown } from "../components/markdown.tsx";
import { Points, Section } from "./section.tsx";

const VERDICTS: Readonly<Record<string, string>> = {
  approve: "Approved",
  changes: "Changes requested",
  replan: "Sent back to planning",
};

/** The checks, proof and reviews of the change, and the attempts that failed. */
export function Verification({ issue }: { issue: IssueDetail }): ReactNode {
  const { checks, forgeChecks, failures, reviews } = issue;
  const { proof, proof_lines: lines } = issue.explanation;
  return (
    <>
      {failures.length > 0 && (
        <Section title="Failed attempts" note="at this stage">
          {keyed(failures).map(([key, { reason, output }]) => (
            <div key={key} className="issue-entry">
              <p>{reason}</p>
              <Output text={output} />
            </div>
          ))}
        </Section>
      )}
      {checks.length + forgeChecks.length > 0 && (
        <Section title="Checks">
          <ul className="issue-rows">
            {keyed(checks).map(([key, { command, commit, base, passed, ofBase, flaky, output }]) => (
              <li key={key}>
                <CheckState state={flaky ? "flaky" : passed ? "passed" : "failed"} />
                <code>{command}</code>
                <span className="muted">
                  on {ofBase && "the base, "}
                  {commit.slice(0, 7)}
                  {base && ", merged with the moved base"}
                  {flaky && ", where it passed on a rerun"}
                </span>
                <Output text={output} />
              </li>
            ))}
            {keyed(forgeChecks).map(([key, { name, state, url }]) => (
              <li key={`forge-${key}`}>
                <CheckState state={state} />
                {url && /^https?:\/\//.test(url) ? <a href={url}>{name}</a> : name}
              </li>
            ))}
          </ul>
        </Section>
      )}
      {proof && (
        <Section title="Proof" note={`of ${proof.commit.slice(0, 7)}`}>
          {lines.map(({ text, tone, output }) => (
            <div key={text} className="issue-entry">
              <p className={tone === "warning" ? "issue-warning" : undefined}>{text}</p>
              <Output text={output} />
            </div>
          ))}
        </Section>
      )}
      {reviews.length > 0 && (
        <Section title="Review">
          {reviews.toReversed().map(({ run, verdict, summary, findings }) => (
            <div key={run} className="issue-entry">
              <p>
                <Badge tone={verdict === "approve" ? "success" : "warning"}>{VERDICTS[verdict] ?? verdict}</Badge>{" "}
                <span className="muted">in run {run}</span>
              </p>
              <Markdown>{summary}</Markdown>
              <Points title="Findings" items={findings} />
            </div>
          ))}
        </Section>
      )}
    </>
  );
}

function Output({ text }: { text: string | undefined }): ReactNode {
  if (!text) return null;
  return (
    <details className="issue-output">
      <summary>Output</summary>
      <pre className="issue-code">{withoutControls(text)}</pre>
    </details>
  );
}

function CheckState({ state }: { state: string }): ReactNode {
  return <Badge tone={state === "passed" ? "success" : state === "failed" ? "danger" : "neutral"}>{state}</Badge>;
}
