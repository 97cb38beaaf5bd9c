import { anyOf, CODE_SPAN, mapProse } from "./markdown.ts";
import { MENTION_SIGN, rewordClosing, WEB_ADDRESS } from "./references.ts";

const TERMINAL_ESCAPE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
  /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)|\x1b[ -/]*[0-~]/g;
/** Control characters, and those that change the direction of text. */
const CONTROL = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

const CI_SERVICE =
  "(?:ci|cd|ci/cd|actions|run|build|azp|az(?:ure)?pipelines|travis(?:[ -]?ci)?|appveyor|netlify|vercel|render|preview|cf-pages)";
const SKIP_CI = new RegExp(`\\[(\\s*(?:(?:skip|no)[\\s_-]*${CI_SERVICE}|${CI_SERVICE}[\\s_-]*skip)\\s*)\\]`, "gi");
const TRAILER = /(\b(?:signed-off-by|hydraflow-issue|skip-checks)|^issue)[ \t]*:[ \t]*/gim;

const PERSON = new RegExp(`${MENTION_SIGN.source}(?![\\w.\\-]+\\/\\w)[a-z\\d](?:[\\w.\\-]*\\w)?`, "u");

/** Removes terminal escapes and control characters, except line feeds and tabs. */
export function withoutControls(text: string): string {
  return text
    .replace(TERMINAL_ESCAPE, "")
    .replace(/\r\n?|[\v\f\x85\u2028\u2029]/g, "\n")
    .replace(CONTROL, "");
}

/**
 * Rewords whatever a forge, a CI service or HydraFlow would act on in a commit message. None of them parses Markdown
 * there, so code is reworded too. No invisible characters are added.
 */
export function rewordCommands(text: string): string {
  return (
    rewordClosing(text)
      .replace(SKIP_CI, "($1)")
      .replace(/(?<!\*)\*{3,}(no_ci)\*{3,}/gi, "($1)")
      .replace(TRAILER, "$1 - ")
      // Git looks for no trailer below its scissors line.
      .replace(/^(# -{24}) >8 /gm, "$1 ")
  );
}

/** Puts `@name` in backticks, where it pings nobody. Code, addresses and package names stay as they are. */
export function quoteMentions(text: string): string {
  return mapProse(text, quoteInProse);
}

function quoteInProse(prose: string): string {
  // A stray backtick would pair up with a new one.
  const canQuote = !prose.replace(anyOf(CODE_SPAN), "").includes("`");
  return prose.replace(anyOf(CODE_SPAN, WEB_ADDRESS, PERSON), (found: string, _ticks: unknown, at: number) => {
    if (!found.startsWith("@")) return found;
    const neighbours = prose.charAt(at - 1) + prose.charAt(at + found.length);
    return canQuote && !/[`\\@]/.test(neighbours) ? `\`${found}\`` : `(at)${found.slice(1)}`;
  });
}
