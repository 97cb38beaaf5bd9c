/** The protocol has no structured answers, so the prompt asks for one. */
export function askForJson(prompt: string, schema: Record<string, unknown>): string {
  return `${prompt}

When the work is done, end your last message with your answer: one JSON object that starts on a line of its own, with
nothing after it. A program reads it, and it must fit this JSON Schema:

${JSON.stringify(schema)}`;
}

/** The JSON object that ends a message, fenced or bare. One inside a sentence, or with prose after it, is an example. */
export function finalJson(message: string): unknown {
  const trimmed = message.trimEnd();
  const text = trimmed.endsWith("```") ? trimmed.slice(0, -3).trimEnd() : trimmed;
  const start = text.endsWith("}") ? openingBrace(text) : undefined;
  if (start === undefined) return undefined;
  const lead = text.slice(text.lastIndexOf("\n", start) + 1, start).trim();
  if (!/^(```(json)?)?$/i.test(lead)) return undefined;
  try {
    return JSON.parse(text.slice(start));
  } catch {
    return undefined;
  }
}

/** Scans backwards, because the prose before the object may hold unbalanced braces and quotes. */
function openingBrace(text: string): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = text.length - 1; at >= 0; at--) {
    if (text[at] === '"' && !isEscaped(text, at)) inString = !inString;
    if (inString) continue;
    if (text[at] === "}") depth++;
    if (text[at] === "{" && --depth === 0) return at;
  }
  return undefined;
}

function isEscaped(text: string, at: number): boolean {
  let backslashes = 0;
  while (text[at - backslashes - 1] === "\\") backslashes++;
  return backslashes % 2 === 1;
}
