import type { z } from "zod";

/** The line's value, if it is a JSON object that fits the schema. */
export function parseJsonLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  if (!line.trimStart().startsWith("{")) return undefined;
  try {
    return schema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}
