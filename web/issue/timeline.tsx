import type { ReactNode } from "react";
import type { IssueDetail } from "../../src/app/operations/issue-detail.ts";
import { CodeSpans } from "../components/code-spans.tsx";
import { Empty } from "../components/empty.tsx";
import { keyed } from "../components/format.ts";
import "./timeline.css";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export function Timeline({ story }: Pick<IssueDetail["explanation"], "story">): ReactNode {
  if (story.length === 0) return <Empty title="Nothing has happened yet">Each step and decision is listed here.</Empty>;
  const dayOf = (at: string): string => DAY.format(new Date(at));
  return [...new Set(story.map(({ at }) => dayOf(at)))].map((day) => (
    <section key={day} className="timeline">
      <h2>{day}</h2>
      <ol>
        {keyed(story.filter(({ at }) => dayOf(at) === day)).map(([key, { at, text }]) => (
          <li key={key}>
            <time dateTime={at}>{TIME.format(new Date(at))}</time>
            <p>
              <CodeSpans>{text}</CodeSpans>
            </p>
          </li>
        ))}
      </ol>
    </section>
  ));
}
