/** An `@` that starts a name, and is no part of an e-mail address. A forge decodes entities before it looks for one. */
export const MENTION_SIGN =
  /(?<![a-z\d])(?!(?<=[\p{L}\p{N}][_+-]?)@[\w-]{1,63}\.[a-z])(?:@|&#0{0,8}64;|&#x0{0,8}40;|&commat;)(?=[a-z\d]|&#?\w)/iu;

/** A package such as `@shop/cart`, with any path or version around it. To a forge it looks like a team. */
export const SCOPED_NAME =
  /(?<![\w./@`\\-])(?:[\w./-]{0,200}\/)?@[a-z\d][\w.-]{0,100}\/[\w./@^-]{0,200}[a-z\d](?![\w`])/iu;

/** A URL that a forge turns into a link, so an `@` in it is no mention. */
export const WEB_ADDRESS = /(?<![^\s(<*])(?:https?:\/\/|www\.)[a-z\d][a-z\d.-]*(?::\d+)?[/?][^ \t\n]*/u;

const KEYWORD = /(?<![a-z\d])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed|ing)?)/iu;
const NUMBER = /(?:(?:[\w.-]{1,100}\/)?[\w.-]{0,100}[#!]|gh-)\d+(?![a-z\d])/iu;
const ADDRESS = /(?:\[[^\]\n]{0,300}\]\()?<?(?:https?:\/)?\/\S{1,300}\/(?:issues|pulls?)\/\d/iu;

/** A keyword that closes or reopens the issue named after it, with the gap between the two. */
export const CLOSING_KEYWORD = new RegExp(
  `${KEYWORD.source}[*_~]{0,6}[\\s:][\\s:*_~]*(?=[*_~[]{0,6}(?:${NUMBER.source}|${ADDRESS.source}))`,
  "iu",
);

/** "Fixes #9" becomes "Fixes issue #9", which still links the issue and leaves it open. */
export function rewordClosing(text: string): string {
  return text.replace(new RegExp(CLOSING_KEYWORD, "giu"), "$&issue ");
}
