/** Gitea's patterns for checks differ from path globs: `*` crosses slashes, and parentheses are plain text. */
function matcherOf(pattern: string): RegExp | undefined {
  const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const translate = (glob: string): string =>
    glob.replace(/\\.|\*+|\[[^\]]+\]|\{[^}]*\}|./gs, (token) => {
      if (token.startsWith("*")) return ".*";
      if (token === "?") return ".";
      if (token.length === 1) return literal(token);
      if (token.startsWith("[")) return token.replace(/^\[!/, "[^");
      if (token.startsWith("{")) return `(?:${token.slice(1, -1).split(",").map(translate).join("|")})`;
      return literal(token.slice(1));
    });
  try {
    return new RegExp(`^${translate(pattern)}$`, "s");
  } catch {
    return undefined;
  }
}

/** The checks that the patterns require. A pattern that matches none counts as a check that has not started. */
export function requiredNames(patterns: readonly string[], names: readonly string[]): string[] {
  const required = patterns.flatMap((pattern) => {
    const matcher = matcherOf(pattern);
    const matched = names.filter((name) => matcher?.test(name));
    return matched.length > 0 ? matched : [pattern];
  });
  return [...new Set(required)];
}
