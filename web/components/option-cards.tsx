import { Star } from "lucide-react";
import type { ReactElement } from "react";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { Badge } from "./badge.tsx";
import { Button } from "./button.tsx";
import { Markdown } from "./markdown.tsx";
import "./option-cards.css";

interface OptionCardsProps {
  options: NonNullable<InboxItem["question"]>["options"];
  disabled: boolean;
  onChoose(letter: string): void;
}

export function OptionCards({ options, disabled, onChoose }: OptionCardsProps): ReactElement {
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
          <Button
            variant={recommended ? "primary" : "default"}
            aria-label={`Choose ${letter}: ${title}`}
            disabled={disabled}
            onClick={() => onChoose(letter)}
          >
            Choose {letter}
          </Button>
        </li>
      ))}
    </ul>
  );
}
