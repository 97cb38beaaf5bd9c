const SHOWN_LENGTH = 4000;

/** How much of a program's words goes into the reason for a result. */
export const QUOTED_LENGTH = 300;

export function shorten(text: string, length = SHOWN_LENGTH): string {
  return text.length <= length ? text : `${text.slice(0, length)}… (${text.length - length} more characters)`;
}
