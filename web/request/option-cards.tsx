import { Star } from "lucide-react";
import type { ReactElement } from "react";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { Badge } from "../components/badge.tsx";
import { Markdown } from "../components/markdown.tsx";
import "./option-cards.css";

interface OptionCardsProps {
  options: NonNullable<InboxItem["question"]>["options"];
  ready: boolean;
  onChoose(letter: string): void;
}

export function OptionCards({ options, ready, onChoose }: OptionCardsProps): ReactElement {
  return (
    <ul className="options">
      {options.map(({ letter, title, approach, tradeoffs, recommended }) => (
        <li key={letter} className="option" data-recommended={recommended}>
          <p className="option-head">
            <span className="option-letter">{letter}</span>
            <strong>{title}</strong>
            {recommended && (
              <Badge tone="accent">
                <Star size={12} /> Recommended
              </Badge>
            )}
          </p>
          <Markdown>{approach}</Markdown>
          <div className="option-tradeoffs">
            <p className="option-label">Trade-offs</p>
            <Markdown>{tradeoffs}</Markdown>
          </div>
          <ActionButton
            variant={recommended ? "primary" : "default"}
            aria-label={`Choose ${letter}: ${title}`}
            ready={ready}
            onPress={() => onChoose(letter)}
          >
            Choose {letter}
          </ActionButton>
        </li>
      ))}
    </ul>
  );
}
