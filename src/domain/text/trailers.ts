import { paragraphs } from "./format.ts";

const ENDS_IN_TRAILERS = /\n\n[\w-]+: .*(\n[\w-]+: .*)*$/;

/** Appends `Key: value` trailers. Git reads only the last paragraph, so they join any existing trailers there. */
export function withTrailers(message: string, trailers: readonly string[]): string {
  const text = message.trim();
  const missing = trailers.filter((trailer) => !text.split("\n").includes(trailer));
  return ENDS_IN_TRAILERS.test(text) ? [text, ...missing].join("\n") : paragraphs(text, missing.join("\n"));
}
