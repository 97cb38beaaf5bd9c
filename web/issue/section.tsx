import type { ReactNode } from "react";
import { keyed } from "../components/format.ts";
import { Markdown } from "../components/markdown.tsx";

export function Section({ title, note, children }: { title: string; note?: string; children: ReactNode }): ReactNode {
  return (
    <section className="issue-section">
      <header>
        <h2>{title}</h2>
        {note && <span className="muted">{note}</span>}
      </header>
      {children}
    </section>
  );
}

interface PointsProps {
  title: string;
  items: readonly string[];
  numbered?: boolean;
}

/** A titled list of an agent's Markdown, or nothing where it is empty. */
export function Points({ title, items, numbered = false }: PointsProps): ReactNode {
  if (items.length === 0) return null;
  const List = numbered ? "ol" : "ul";
  return (
    <>
      <h3>{title}</h3>
      <List className="issue-points">
        {keyed(items).map(([key, item]) => (
          <li key={key}>
            <Markdown>{item}</Markdown>
          </li>
        ))}
      </List>
    </>
  );
}
