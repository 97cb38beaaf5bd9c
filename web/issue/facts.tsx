import type { ReactNode } from "react";
import { Link } from "wouter";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { oneLine, plural } from "../../src/domain/text/format.ts";
import { Badge } from "../components/badge.tsx";
import { issuePath, keyed, spendText } from "../components/format.ts";
import { useCard } from "../queries.ts";
import { Include } from "./include.tsx";
import { Remember } from "./remember.tsx";

/** The side column: what the issue has cost, and what it is tied to. */
export function Facts({ issue }: { issue: IssueDetail }): ReactNode {
  const { card, explanation, pullRequest, steering, head } = issue;
  const { repo, parent, children, labels } = card;
  return (
    <>
      {steering.length > 0 && (
        <Fact title="Guidance given">
          {keyed(steering).map(([key, text]) => (
            <blockquote key={key}>{text}</blockquote>
          ))}
        </Fact>
      )}
      <Context issue={issue} />
      {parent !== null && (
        <Fact title="Part of the epic">
          <RelatedIssue repo={repo} number={parent} />
        </Fact>
      )}
      {children.length > 0 && (
        <Fact title="Children">
          <ul className="issue-rows">
            {children.map(({ number, state }) => (
              <li key={number}>
                <RelatedIssue repo={repo} number={number} />
                <Badge tone={state === "merged" ? "success" : "neutral"}>{state}</Badge>
              </li>
            ))}
          </ul>
        </Fact>
      )}
      {pullRequest && (
        <Fact title="Pull request">
          <p>
            #{pullRequest.number} <span className="muted">{pullRequest.state}, at</span>{" "}
            <code>{pullRequest.head.slice(0, 7)}</code>
          </p>
        </Fact>
      )}
      {explanation.open_remarks.length > 0 && (
        <Fact title="Remarks still to be answered">
          {keyed(explanation.open_remarks.map(({ author, body }) => `${author}: ${oneLine(body)}`)).map(
            ([key, text]) => (
              <blockquote key={key}>{text}</blockquote>
            ),
          )}
        </Fact>
      )}
      {head && card.stage !== "merged" && (
        <Fact title="To take over">
          <p>
            <code>hydraflow checkout {card.number}</code>
          </p>
        </Fact>
      )}
      {explanation.runs > 0 && <Costs explanation={explanation} />}
      {labels.length > 0 && (
        <Fact title="Labels">
          <Labels labels={labels} />
        </Fact>
      )}
      {explanation.runs > 0 && (
        <Fact title="For later issues">
          <Remember issue={card} />
        </Fact>
      )}
    </>
  );
}

/** What the issue waits for, what its labels set, and what its agents were not given. */
function Context({ issue }: { issue: IssueDetail }): ReactNode {
  const { card, blockedBy, outsiders, buttons, explanation } = issue;
  const { repo } = card;
  const { labels, base, attachments_left_out: files, comments_left_out: comments } = explanation.context;
  return (
    <>
      {blockedBy.length > 0 && (
        <Fact title="Blocked by">
          <ul className="issue-rows">
            {blockedBy.map((name) => (
              <li key={name}>
                {name.startsWith("#") ? <RelatedIssue repo={repo} number={Number(name.slice(1))} /> : name}
              </li>
            ))}
          </ul>
        </Fact>
      )}
      {labels.length > 0 && (
        <Fact title="Settings by label">
          <Labels labels={labels} />
          {base !== null && (
            <p>
              Its base is <code>{base}</code>.
            </p>
          )}
        </Fact>
      )}
      {(files.length > 0 || comments > 0) && (
        <Fact title="Not given to agents">
          {keyed(files).map(([key, { name, reason }]) => (
            <p key={key}>
              <bdi>{name}</bdi>: <span className="muted">{reason}</span>
            </p>
          ))}
          {comments > 0 && (
            <p>
              {plural(comments, "comment")} by outsiders:{" "}
              <span className="muted">read a person's before you include them.</span>
            </p>
          )}
          {buttons.length > 0 && outsiders.map((login) => <Include key={login} issue={card} login={login} />)}
        </Fact>
      )}
    </>
  );
}

function Labels({ labels }: { labels: readonly string[] }): ReactNode {
  return (
    <div className="issue-labels">
      {labels.map((label) => (
        <Badge key={label}>{label}</Badge>
      ))}
    </div>
  );
}

function Fact({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function RelatedIssue({ repo, number }: { repo: string; number: number }): ReactNode {
  const card = useCard({ repo, number });
  return (
    <Link href={issuePath({ repo, number })}>
      #{number} {card?.title}
    </Link>
  );
}

function Costs({ explanation }: Pick<IssueDetail, "explanation">): ReactNode {
  const rows = [...explanation.cost_by_role, { ...explanation, role: "total" }];
  return (
    <Fact title="Cost by role">
      <table className="issue-costs">
        <thead>
          <tr>
            <th>Role</th>
            <th>Runs</th>
            <th>Cost</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ role, runs, ...cost }) => (
            <tr key={role}>
              <th scope="row">{role.replace("_", " ")}</th>
              <td>{runs}</td>
              <td>{spendText(cost)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Fact>
  );
}
