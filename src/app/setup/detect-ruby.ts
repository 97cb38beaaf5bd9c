import type { ProjectFiles } from "./project-files.ts";
import type { Toolchain } from "./toolchain.ts";

/** A Gemfile with no tests beside it is usually for the docs, or for releases. */
export function detectRuby({ has, paths }: ProjectFiles): Toolchain | undefined {
  if (!has("Gemfile")) return undefined;
  const setup = "bundle config set --local path vendor/bundle && bundle install";
  const runner = /^(rspec|rake (test|spec)|rails test)\b/;
  const running = (command: string): Toolchain => ({
    setup,
    runner,
    tests: [command],
    testFiles: `${command} {files}`,
  });
  if (paths.some((path) => /^spec\/.*_spec\.rb$/.test(path))) return running("bundle exec rspec");
  if (!paths.some((path) => /^test\/.*\.rb$/.test(path))) return undefined;
  if (has("bin/rails")) return running("bin/rails test");
  return has("Rakefile") ? { setup, runner, tests: ["bundle exec rake test"] } : undefined;
}
