import type { ReactNode } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { CAUSES } from "../../src/domain/people/holds.ts";
import type { Stage } from "../../src/domain/rules/stages.ts";
import { oneLine } from "../../src/domain/text/format.ts";
import { placeInTrain } from "../../src/domain/text/train-text.ts";
import { Badge, type Tone } from "../components/badge.tsx";
import { CodeSpans } from "../components/code-spans.tsx";
import { activityName, capitalised, duration, plural, STAGE_NAMES, spendIn, spendText } from "../components/format.ts";
import { Ago, Elapsed } from "../components/time.tsx";
import { Train } from "../components/train.tsx";
import { useSeveralRepos, useTrain } from "../queries.ts";

const TONES: Partial<Record<Stage, Tone>> = { hitl: "warning", parked: "warning", merged: "success" };

export function IssueHeader({ issue }: { issue: IssueDetail }): ReactNode {
  const {
    card,
    request,
    paused,
    forgeError,
    explanation: { revert },
  } = issue;
  const train = useTrain(card);
  const { repo, number, title, stage, state, activity, waiting, runs, startedAt, finishedAt } = card;
  const priced = card.costUsd !== null || card.unpricedTokens > 0;
  return (
    <header className="issue-header">
      <h1>
        {title} <span className="muted">{`${useSeveralRepos() ? repo : ""}#${number}`}</span>
      </h1>
      <div className="issue-status">
        {stage && (state === "open" || stage === "merged") ? (
          <Badge tone={TONES[stage] ?? "accent"}>{STAGE_NAMES[stage]}</Badge>
        ) : (
          <Badge>{state === "closed" ? "Closed" : "Not in the pipeline"}</Badge>
        )}
        {card.reverting && <Badge tone="warning">Being reverted</Badge>}
        {card.adopted && <Badge>Adopted pull request</Badge>}
        {paused && waiting?.for !== "paused" && <Badge tone="warning">Paused by {paused}</Badge>}
        {activity && (
          <span className="issue-activity">
            {activityName(activity.what)} · <Elapsed since={activity.since} />
          </span>
        )}
        {train && waiting?.for === "train" && (
          <span className="issue-activity">{capitalised(placeInTrain(train, number))}</span>
        )}
        {startedAt > 0 && (
          <span>
            Started <Ago at={startedAt} />
          </span>
        )}
        {finishedAt !== null && <span>Took {duration(finishedAt - startedAt)}</span>}
        {runs > 0 && <span>{plural(runs, "agent run")}</span>}
        {priced && <span>{spendText(spendIn(card))}</span>}
      </div>
      {revert && !revert.done && (
        <p className="issue-wait">
          <strong>
            {revert.by} asked to take out pull request {revert.pull_request}.
          </strong>{" "}
          {oneLine(revert.why, 600)}
        </p>
      )}
      {train && <Train train={train} showRepo={false} />}
      {waiting && !request && !train && (
        <p className="issue-wait">
          <strong>{CAUSES[waiting.for].title}.</strong> <CodeSpans>{waiting.detail}</CodeSpans>
        </p>
      )}
      {forgeError && (
        <p className="issue-wait">
          <strong>This is the issue as last seen, without its comments.</strong> <CodeSpans>{forgeError}</CodeSpans>
        </p>
      )}
    </header>
  );
}
