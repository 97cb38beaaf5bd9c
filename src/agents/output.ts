import type { z } from "zod";

const SHOWN_LENGTH = 4000;

/** How much of a program's output is quoted in a result's reason. */
export const QUOTED_LENGTH = 300;

export function shorten(text: string, length = SHOWN_LENGTH): string {
  return text.length <= length ? text : `${text.slice(0, length)}… (${text.length - length} more characters)`;
}

/** The line's value, if it is a JSON object that fits the schema. */
export function parseJsonLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}
