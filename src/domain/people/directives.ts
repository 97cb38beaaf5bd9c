import { newText } from "./new-text.ts";

const VERBS = ["steer", "pause", "resume", "redo", "abort", "choose", "approve"] as const;

export interface Directive {
  verb: (typeof VERBS)[number];
  /** The rest of the comment, trimmed, of any number of lines. */
  text: string;
}

/** The verb must end cleanly: `/pause.sh` names a file, and `/approve?` asks about approving. */
const OPENING = /^\/([a-z]+)(?:[.,:;!]*(?=\s|$)|:)/i;

/** The directive that a comment starts with. One that is quoted, fenced or further down is only talked about. */
export function parseDirective(body: string): Directive | undefined {
  const comment = body.trim();
  const [opening = "", word = ""] = OPENING.exec(comment) ?? [];
  const verb = VERBS.find((known) => known === word.toLowerCase());
  return verb && { verb, text: comment.slice(opening.length).trim() };
}

/** The directive of a comment, which may stand below a quote, as "Quote reply" puts it. */
export function directiveIn(body: string): Directive | undefined {
  return parseDirective(body) ?? (/^\s*>/.test(body) ? parseDirective(newText(body)) : undefined);
}
