import { wordsOf } from "../text/format.ts";
import { newText } from "./comment-text.ts";

const APPROVAL =
  /\b(?:lgtm|sgtm|looks? (?:good|great|fine|right|ok|okay)|ship ?it|good to (?:go|merge)|(?:ok|okay|ready) to merge|approved?)\b/g;

const THANKS = new RegExp(
  `\\b(?:${[
    "thanks?(?: you)?|thx|ty|cheers|(?:much )?appreciated?(?: it)?",
    "great|nice|perfect|awesome|excellent|cool|neat|brilliant|lovely|well done|good (?:job|work|point|catch|to know)",
    "ok|okay|alright|got it|i see|understood|noted|agreed|makes sense|sounds good|fair(?: enough| point)?",
    "(?:that|this) (?:helps|explains it|clears it up|answers (?:it|my question))|no (?:problem|worries)|never ?mind",
    "for (?:that|this|explaining|clarifying|(?:the|your) (?:quick )?(?:explanation|clarification|answer|reply|fix|update|change|help|work))",
  ].join("|")})\\b`,
  "g",
);

/** These say nothing by themselves. */
const FILLER =
  /\b(?:(?:that|this|it)(?: is| s)?|a|ah|oh|and|all|again|now|to|me|so|very|much|many|lot|really|work|job|one)\b/g;
const FRIENDLY_SIGNS =
  /:(?:\+1|thumbsup|tada|pray|heart|rocket|shipit|smile):|(?<!\S)\+1(?!\S)|:-?\)|[👍🙏🎉❤🚀✅👌🙌👏😊🙂😄💯]|\p{Emoji_Modifier}|\uFE0F/gu;

/**
 * What a comment is if it only thanks or praises, which needs no agent. Any word or sign that is not known makes it a
 * remark, since a dropped objection costs more than a run.
 */
export function courtesyIn(body: string): "thanks" | "approval" | undefined {
  // An alert such as `> [!WARNING]` is the writer's own, and so may be a quotation that stands alone.
  if (/^\s*> *\[!/m.test(body) || (newText(body) === "" && /^\s*>/m.test(body))) return undefined;
  const text = newText(body)
    .replace(FRIENDLY_SIGNS, " ")
    .replace(/(?<!\S)@[\w-]+(?:\[bot\])?/g, " ");
  if (/[^\p{L}\s.,!;:'’*_–—-]/u.test(text)) return undefined;
  const words = wordsOf(text);
  const rest = words.replace(APPROVAL, "");
  if (rest.replace(THANKS, "").replace(FILLER, "").trim() !== "") return undefined;
  if (rest !== words) return "approval";
  return words === "" || words.search(THANKS) >= 0 ? "thanks" : undefined;
}

/** Whether it has thanks or agreement in it, and no word that would start a request. */
export function soundsContent(body: string): boolean {
  const words = wordsOf(newText(body));
  const asks = /\b(?:but|however|though|still|also|now|please|should|could|can|must|need|not|don|instead)\b/.test(
    words,
  );
  return !asks && /\b(?:thanks?|makes sense|got it|understood|fair enough)\b/.test(words);
}
