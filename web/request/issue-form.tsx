import { type ReactElement, useRef, useState } from "react";
import type { InboxItem } from "../../src/app/operations/inbox.ts";
import { GUIDANCE, type Button as Offered, usualRedo } from "../../src/domain/people/buttons.ts";
import { ActionButton } from "../actions/action-button.tsx";
import { useDraft } from "../actions/drafts.ts";
import { FilePicker, useFilePicker } from "../actions/file-picker.tsx";
import { Outcome } from "../actions/outcome.tsx";
import { type SentAction, send } from "../actions/send.ts";
import { useSteady } from "../actions/steady.ts";
import { Button } from "../components/button.tsx";
import { issueKey, STAGE_NAMES, whereItIs } from "../components/format.ts";
import { onModEnter } from "../components/submit-keys.ts";
import { useCard } from "../queries.ts";
import { COMMENTS, commentAction, type Offer } from "./comment-action.ts";
import { OptionCards } from "./option-cards.tsx";

interface IssueFormProps {
  offer: Offer;
  options: NonNullable<InboxItem["question"]>["options"] | undefined;
  open: boolean;
  action: SentAction | undefined;
}

/** One text box and the offer's buttons. While the box holds text or files, nothing lets the issue go on without it. */
export function IssueForm({ offer, options, open, action }: IssueFormProps): ReactElement {
  const [draft, setDraft] = useDraft(issueKey(offer));
  const [pickedStage, setPickedStage] = useState<string>();
  // The request under which Abort was pressed, so that its confirmation does not carry over to the next.
  const [confirming, setConfirming] = useState<Offer["request_id"]>();
  const picker = useFilePicker(issueKey(offer));
  const hasText = draft.trim() !== "";
  const typed = hasText || picker.files.length > 0;
  const { buttons, sender } = useButtons(offer, typed);
  const stage = offer.redoable.find((name) => name === pickedStage) ?? usualRedo(offer.redoable);
  const form = useRef<HTMLDivElement>(null);
  const steady = useSteady(form, JSON.stringify([offer.request_id, buttons, open]));
  const card = useCard(offer);

  const isReady = (verb: Offered["action"]): boolean =>
    open &&
    buttons.some((button) => button.action === verb) &&
    steady &&
    !action?.busy &&
    (COMMENTS[verb].text === "ignores" || (COMMENTS[verb].text === "sends") === typed);
  const press = (verb: Offered["action"], argument = COMMENTS[verb].text === "sends" ? draft : stage): void => {
    setConfirming(undefined);
    if (isReady(verb)) send(commentAction(offer, verb, argument, picker.files));
  };
  const leading = typed ? sender : offer.request_id !== null && offer.buttons[0];
  const look = (button: Offered): "primary" | "default" => (open && button === leading ? "primary" : "default");
  const render = (button: Offered): ReactElement | null => {
    const { action: verb, label } = button;
    const pressable = (
      <ActionButton key={verb} variant={look(button)} ready={isReady(verb)} onPress={() => press(verb)}>
        {label}
      </ActionButton>
    );
    if (verb === "choose") return null;
    if (verb === "abort") {
      return (
        <ActionButton
          key={verb}
          variant="danger"
          aria-expanded={confirming === offer.request_id}
          ready={isReady(verb)}
          onPress={() => setConfirming(offer.request_id)}
        >
          {label}…
        </ActionButton>
      );
    }
    if (verb !== "redo") return pressable;
    return (
      <span key={verb} className="request-redo">
        <select aria-label="Stage to redo" value={stage} onChange={({ target }) => setPickedStage(target.value)}>
          {offer.redoable.map((name) => (
            <option key={name} value={name}>
              {STAGE_NAMES[name]}
            </option>
          ))}
        </select>
        {pressable}
      </span>
    );
  };

  const prompt = promptFor(offer);
  const isUnderWay = action?.state === "sending" || action?.state === "waiting";
  const unsent = [hasText && "text", picker.files.length > 0 && "files"].filter(Boolean).join(" and ");
  const waitsForText = typed && buttons.some(({ action: verb }) => COMMENTS[verb].text === "waits");
  return (
    <div ref={form} className="request-form" {...(sender && picker.target)}>
      {options && (
        <OptionCards options={options} ready={isReady("choose")} onChoose={(letter) => press("choose", letter)} />
      )}
      {sender && (
        <textarea
          rows={2}
          aria-label={prompt}
          placeholder={`${prompt}…`}
          value={draft}
          onChange={({ target }) => setDraft(target.value)}
          onKeyDown={onModEnter(() => press(sender.action))}
        />
      )}
      {sender && <FilePicker picker={picker} />}
      <div className="request-buttons">{buttons.map(render)}</div>
      {confirming === offer.request_id && (
        <div className="request-confirm">
          <p>This stops the issue until you resume it. Its work so far is kept.</p>
          <ActionButton variant="danger" ready={isReady("abort")} onPress={() => press("abort")}>
            Abort this issue
          </ActionButton>
          <Button onClick={() => setConfirming(undefined)}>Keep going</Button>
        </div>
      )}
      <Outcome action={action}>
        {!open && !action && "No longer open. "}
        {!open && !isUnderWay && card && `Now: ${whereItIs(card)}. `}
        {!open && typed && (hasText ? "Your text is kept." : "Your files are kept.")}
        {open && waitsForText && !action?.busy && `The other buttons wait until you send or delete your ${unsent}.`}
      </Outcome>
    </div>
  );
}

/** Text typed elsewhere holds the buttons back, so it needs a box here too. The box then stays: it may have the focus. */
function useButtons({ buttons }: Offer, typed: boolean): { buttons: readonly Offered[]; sender?: Offered } {
  const [hasBox, setHasBox] = useState(false);
  const own = buttons.find(({ action }) => COMMENTS[action].text === "sends");
  if (!hasBox && (own || (typed && buttons.length > 0))) setHasBox(true);
  return own || !hasBox ? { buttons, sender: own } : { buttons: [...buttons, GUIDANCE], sender: GUIDANCE };
}

function promptFor({ request_id, buttons }: Offer): string {
  const has = (verb: Offered["action"]): boolean => buttons.some(({ action }) => action === verb);
  if (has("choose")) return "Or answer in your own words";
  if (has("approve")) return "Say what should change";
  if (has("reply")) return "Your answer";
  return request_id === null ? "Guidance for this run and every later one" : "Guidance for the next attempt";
}
