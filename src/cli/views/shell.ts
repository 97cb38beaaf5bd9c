/**
 * How to start this program again, on the same project. After `npm start` in a clone there is no `hydraflow` on the
 * PATH, so the program is named by its file.
 */
export function invocation({ config, repo }: { config?: string; repo?: string } = {}): string {
  const started = process.argv[1] ?? "";
  return [
    started.endsWith(".js") ? started : "hydraflow",
    ...(config === undefined ? [] : ["--config", config]),
    ...(repo === undefined ? [] : ["--repo", repo]),
  ]
    .map(quoted)
    .join(" ");
}

export function quoted(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
