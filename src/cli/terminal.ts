import { styleText } from "node:util";

export type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

/** Control characters other than tab and newline, and those that reorder the text around them. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/**
 * All outside text passes through this on its way to a terminal. Control characters are escaped rather than
 * dropped, so that the reader sees them, and JSON keeps its value.
 */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** For a cell or a heading, where a line break could fake a line of our output. */
export function printableLine(text: string): string {
  return printable(text).replace(/\s+/g, " ").trim();
}

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== "dumb";
}

/** Whether someone is there to see a question and to type an answer. */
export function canPrompt(): boolean {
  return process.stdin.isTTY === true && isTerminal(process.stdout);
}

/** How wide a line may be. Piped output is never cut or wrapped. */
export function widthOf(stream: NodeJS.WriteStream): number {
  return stream.isTTY ? stream.columns || 80 : Number.POSITIVE_INFINITY;
}

export function painterFor(stream: NodeJS.WriteStream): Paint {
  const coloured = isTerminal(stream) && !process.env.NO_COLOR;
  return (style, text) => (coloured && text !== "" ? styleText(style, text, { validateStream: false }) : text);
}
