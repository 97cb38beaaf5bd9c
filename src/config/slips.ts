import type { Path } from "./shape.ts";

const CURLY_QUOTES = /^[“”„‘’‚].*[“”‘’]$/s;
/** Such as `{file}` or `{{ files }}`. The shell's own `${file}` is left alone. */
const NEAR_PLACEHOLDER = /(?<!\$)\{\s*files?\s*\}/i;
const PLACEHOLDER = /(?<![${])\{files\}/;

/** Text that is valid, but is seldom what was meant. The sentence follows the setting's name. */
export function slipIn(raw: string, path: Path): string | undefined {
  const text = raw.trim();
  const key = path.at(-1);
  if (text.includes("\u00A0")) return "holds a no-break space. Type a plain space.";
  if (CURLY_QUOTES.test(text) && path.at(-2) !== "instructions") {
    return 'is in curly quotes, which count as part of it. Type straight quotes ("), or none.';
  }
  if (key === "test_paths" && text === "")
    return "is empty, so no file counts as a test. Unset it for the usual paths.";
  if (key === "test_command" && !PLACEHOLDER.test(text) && (NEAR_PLACEHOLDER.test(text) || text.includes("{files}"))) {
    return "gets the test files only where it has exactly {files}.";
  }
  return undefined;
}
