// What the text of a test can show.

/** By language, the ways in which one test file keeps those of others from running. */
const SILENCERS = [
  {
    files: /\.[cm]?[jt]sx?$/,
    code: /\b(it|test|describe|context|suite|specify)\.only\b|^\s*f(it|describe)\(\s*["'`]|\bprocess\.exit\(0?\)/gm,
  },
  { files: /\.py$/, code: /\b(os\._exit|pytest\.exit)\(|^pytest_plugins\b|^def load_tests\b/gm },
  // It is loaded before every test of its folder.
  { files: /(^|\/)__init__\.py$/, code: /^(import|from) /gm },
  { files: /\.rb$/, code: /^\s*f(it|describe|context) |, (focus: true|:focus)\b|^exit!?( 0|\(0\))?$/gm },
  { files: /\.go$/, code: /^func (TestMain|init)\(/gm },
  { files: /\.(java|kt)$/, code: /\bSystem\.exit\(0\)/g },
];

/** From the first test to the end of the file, which is where Rust and Vitest keep them. */
const INLINE_TESTS = [
  { files: /\.rs$/, code: /(^[ \t]*#!?\[.*\n)*^[ \t]*#!?\[(cfg\(.*\btest\b|(\w+::)?test\b)[\s\S]*/m },
  { files: /\.[cm]?[jt]sx?$/, code: /^.*import\.meta\.vitest[\s\S]*/m },
];

/** A file's text before and after a change. It is called only for the languages above. */
type Texts = () => readonly [before: string, after: string];

export function gainsSilencer(path: string, texts: Texts): boolean {
  return SILENCERS.some(({ files, code }) => {
    const [before = 0, after = 0] = files.test(path) ? texts().map((text) => text.match(code)?.length) : [];
    return after > before;
  });
}

/** What a change did to the tests inside a source file, if anything. */
export function inlineTestsChange(path: string, texts: Texts): "added" | "altered" | "deleted" | undefined {
  const { code } = INLINE_TESTS.find(({ files }) => files.test(path)) ?? {};
  const [before, after] = code ? texts().map((text) => code.exec(text)?.[0]) : [];
  if (before === after) return undefined;
  return before === undefined ? "added" : after === undefined ? "deleted" : "altered";
}
