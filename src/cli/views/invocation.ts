import { commandLine } from "../../domain/text/shell.ts";

/**
 * How to start this program again, on the same project. After `npm start` in a clone there is no `hydraflow` on the
 * PATH, so the program is named by its file.
 */
export function invocation({ config, repo }: { config?: string; repo?: string } = {}): string {
  const started = process.argv[1] ?? "";
  return commandLine([
    started.endsWith(".js") ? started : "hydraflow",
    ...(config === undefined ? [] : ["--config", config]),
    ...(repo === undefined ? [] : ["--repo", repo]),
  ]);
}
