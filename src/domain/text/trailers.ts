import { paragraphs } from "./format.ts";

const ENDS_IN_TRAILERS = /\n\n[\w-]+: .*(\n[\w-]+: .*)*$/;

/** Ends a commit message with these `Key: value` lines. Git reads only the last paragraph, so they join any there. */
export function withTrailers(message: string, trailers: readonly string[]): string {
  const text = message.trim();
  const missing = trailers.filter((trailer) => !text.split("\n").includes(trailer));
  return ENDS_IN_TRAILERS.test(text) ? [text, ...missing].join("\n") : paragraphs(text, missing.join("\n"));
}
