import { TrainFront } from "lucide-react";
import type { ReactElement } from "react";
import { Link } from "wouter";
import { partsOf, type TrainStatus } from "../../src/domain/text/train-text.ts";
import { issuePath } from "./format.ts";
import { Elapsed } from "./time.tsx";
import "./train.css";

const LINKED = 16;

/** What one base's merge train is checking, and who is in line. */
export function Train({ train, showRepo }: { train: TrainStatus; showRepo: boolean }): ReactElement {
  const { repo, base } = train;
  return (
    <div className="train">
      <strong>
        <TrainFront size={15} /> Merge train into {showRepo && `${repo} `}
        <code>{base}</code>
      </strong>
      {partsOf(train).map(({ label, issues, since }) => (
        <p key={label}>
          {label}{" "}
          {issues.slice(0, LINKED).map((number) => (
            <Link key={number} href={issuePath({ repo, number })}>
              #{number}
            </Link>
          ))}
          {issues.length > LINKED && `and ${issues.length - LINKED} more`}
          {since !== undefined && (
            <span className="muted">
              <Elapsed since={since} />
            </span>
          )}
        </p>
      ))}
    </div>
  );
}
