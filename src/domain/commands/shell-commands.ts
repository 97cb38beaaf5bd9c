/** One program and its arguments, as a shell would start it. */
export interface SimpleCommand {
  /** Without quotes, redirections, leading assignments and keywords. Expansions are left as they are written. */
  words: readonly string[];
  /** It may not run, or may fail without harm: it is in a condition, a loop or a function, or beside `||`. */
  optional: boolean;
  /** It assigns to PATH, so later program names cannot be resolved without running it. */
  setsPath: boolean;
  /** The files that it redirects to or from. */
  redirects: readonly string[];
  /** An id for each enclosing subshell, outermost first. A `cd` lasts until its subshell ends. */
  subshells: readonly number[];
}

const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1(.*)\n[\s\S]*?^\s*\2$/gm;
const SUBSTITUTION = /\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|\$\{[^}]*\}|`[^`]*`/.source;
const QUOTED = `'[^']*'|"(?:\\\\.|${SUBSTITUTION}|[^"\\\\])*"|\\\\.`;
const WORD = `(?:${QUOTED}|${SUBSTITUTION}|[^\\s;&|()<>])+`;
const TOKEN = new RegExp(
  `#[^\\n]*|(?:\\d*|&)[<>]+[&|]?[ \\t]*(${WORD})|(\\(\\)|&&|\\|\\||;;|[;&|()\\n])|(${WORD})`,
  "gs",
);

const OPENERS = ["if", "while", "until", "for", "case"];
const CLOSERS = ["fi", "done", "esac"];
const KEYWORDS = [...OPENERS, ...CLOSERS, "then", "elif", "else", "do", "!", "{", "}", "function"];
const EXITS_ON_FAILURE = /^\|\|\s*([{(][^})]*)?(exit [1-9$]|false\b)/;
const ASSIGNMENT = /^[A-Za-z_]\w*=/;

/** Reads enough of the shell's syntax to see what a command line starts. It runs nothing. */
export function simpleCommands(line: string): SimpleCommand[] {
  const text = line.replace(HERE_DOCUMENT, "$3").replaceAll("\\\n", "");
  const commands: SimpleCommand[] = [];
  /** For each block that is open, whether its commands are optional. */
  const blocks: boolean[] = [];
  const subshells: number[] = [];
  let words: string[] = [];
  let redirects: string[] = [];
  let before = "";
  for (const { 1: redirect, 2: operator, 3: word, index } of `${text}\n`.matchAll(TOKEN)) {
    if (redirect !== undefined) redirects.push(unquote(redirect));
    if (word !== undefined) words.push(word);
    if (operator === undefined || (operator === "\n" && words.length === 0)) continue;
    const fallback = before === "||" || before === "()";
    const failureIgnored = operator === "||" && !EXITS_ON_FAILURE.test(text.slice(index));
    const isLoopHead = words[0] === "for" || words[0] === "case";
    while (KEYWORDS.includes(words[0] ?? "")) {
      const keyword = words.shift() ?? "";
      if (OPENERS.includes(keyword) || keyword === "{") blocks.push(keyword !== "{" || fallback);
      if (CLOSERS.includes(keyword) || keyword === "}") blocks.pop();
    }
    if (words.length > 0 && !isLoopHead) {
      const start = words.findIndex((each) => !ASSIGNMENT.test(each));
      commands.push({
        words: start < 0 ? [] : words.slice(start).map(unquote),
        optional: fallback || failureIgnored || operator === "()" || blocks.includes(true),
        setsPath: words.some((each) => /^["']?PATH=/.test(each)),
        redirects,
        subshells: [...subshells],
      });
    }
    if (operator === "(") {
      blocks.push(fallback);
      subshells.push(index + 1);
    }
    // An unmatched `)` ends a `case` pattern.
    if (operator === ")" && subshells.pop() !== undefined) blocks.pop();
    words = [];
    redirects = [];
    before = operator;
  }
  return commands;
}

function unquote(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
    (_, single, double, escaped) => single ?? double ?? escaped,
  );
}
