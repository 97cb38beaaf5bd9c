/** The text's words in lower case, for comparing without regard to punctuation or spacing. */
export function wordsOf(text: string): string {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(" ");
}

/** One line of at most `limit` characters. */
export function oneLine(text: string, limit = 200): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length <= limit ? line : `${cut(line, limit - 1)}…`;
}

/** The start of the text, never ending in half a surrogate pair. */
export function cut(text: string, limit: number): string {
  return text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, "");
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** "a, b and 3 more". */
export function firstFew(items: readonly string[], most: number): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

/** "#3, #4, #7", or with `most` of 2, "#3, #4 and 1 more". */
export function issueList(numbers: readonly number[], most = numbers.length): string {
  return firstFew(
    numbers.map((number) => `#${number}`),
    most,
  );
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item.trim().replaceAll("\n", "\n  ")}`).join("\n");
}

/** Joins the parts that are there with blank lines. */
export function paragraphs(...parts: readonly (string | false | undefined)[]): string {
  return parts.filter((part) => typeof part === "string" && part.trim() !== "").join("\n\n");
}

/** A Markdown code block that the text cannot close. */
export function codeBlock(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

/** A path or a name as Markdown code, on one line. */
export function codeSpan(text: string): string {
  return `\`${oneLine(text).replaceAll("`", "'")}\``;
}

/** A part of a URL as it was meant, or as it is if its escapes are not valid. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
