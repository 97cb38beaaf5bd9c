import { Check, Minus } from "lucide-react";
import type { ReactNode } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { describeGate } from "../../src/domain/rules/gate.ts";
import { codeSpan } from "../../src/domain/text/format.ts";
import { DIRECTION_SOURCES, type GateDecision } from "../../src/domain/text/story.ts";
import { Badge } from "../components/badge.tsx";
import { keyed } from "../components/format.ts";
import { Markdown } from "../components/markdown.tsx";
import { Points, Section } from "./section.tsx";

const HELPERS = [
  ["research", "Code research"],
  ["discover", "Discovery"],
  ["shape", "Shaping"],
] as const;

/** What the gate decided, and what came of it. Each part appears once it exists. */
export function Planning({ issue }: { issue: IssueDetail }): ReactNode {
  const { explanation, hints, findings, brief, direction, plan } = issue;
  const passes = explanation.gate;
  return (
    <>
      {(passes.length > 0 || hints?.reason) && (
        <Section title={passes.length > 0 ? "Gate" : "Triage"}>
          {keyed(passes).map(([index, pass]) => (
            <GatePass key={index} pass={pass} prefix={passes.length > 1 ? `Pass ${index + 1}: ` : ""} />
          ))}
          {hints?.reason && <p className="muted">Triage said: {hints.reason}</p>}
        </Section>
      )}
      {findings && (
        <Section title="Code research">
          <Markdown>{findings}</Markdown>
        </Section>
      )}
      {brief && <Brief {...brief} />}
      {direction && (
        <Section title="Direction" note={DIRECTION_SOURCES[direction.source]}>
          <Markdown>{direction.text.replace(/(?<!\n)\n(?!\n)/g, "  \n")}</Markdown>
        </Section>
      )}
      {plan && (
        <Section title="Plan" note={`complexity ${plan.plan.complexity_score} of 10`}>
          <Markdown>{plan.plan.summary}</Markdown>
          <Points title="Steps" items={plan.plan.steps} numbered />
          <Points title="Acceptance criteria" items={plan.plan.acceptance_criteria} />
          <Points title="Assumptions" items={plan.plan.assumptions} />
          <Points title="Existing tests that must change" items={(plan.plan.changes_tests ?? []).map(codeSpan)} />
          <Points title="Concerns left open" items={plan.concerns} />
        </Section>
      )}
    </>
  );
}

function GatePass({ pass, prefix }: { pass: GateDecision; prefix: string }): ReactNode {
  return (
    <div className="issue-gate">
      <p className="issue-gate-decision">{prefix + describeGate(pass)}</p>
      <ul className="issue-gate-helpers">
        {HELPERS.map(([helper, name]) => (
          <li key={helper}>
            <Badge tone={pass[helper] ? "accent" : "neutral"}>
              {pass[helper] ? <Check size={13} /> : <Minus size={13} />}
              {pass[helper] ? name : `No ${name.toLowerCase()}`}
            </Badge>
          </li>
        ))}
      </ul>
      <ul className="issue-points">
        {keyed(pass.reasons).map(([key, reason]) => (
          <li key={key}>{reason}</li>
        ))}
      </ul>
    </div>
  );
}

function Brief({ brief, openFindings }: NonNullable<IssueDetail["brief"]>): ReactNode {
  return (
    <Section title="Brief">
      <Markdown>{brief.intent}</Markdown>
      <h3>Affected area</h3>
      <Markdown>{brief.affected_area}</Markdown>
      <Points title="User needs" items={brief.user_needs} />
      <Points title="Opportunities" items={brief.opportunities} />
      <Points title="Acceptance criteria" items={brief.acceptance_criteria} />
      <Points title="How others do it" items={brief.competitors} />
      <Points title="Open questions" items={[...brief.open_questions, ...brief.known_unknowns]} />
      <Points title="Findings left open" items={openFindings} />
    </Section>
  );
}
