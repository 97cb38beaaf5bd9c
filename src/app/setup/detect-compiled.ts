import { posix } from "node:path";
import { quote } from "../../domain/text/shell.ts";
import type { ProjectFiles } from "./project-files.ts";
import type { Toolchain } from "./toolchain.ts";

// biome-ignore lint/suspicious/noTemplateCurlyInString: the shell expands it.
const CLASS_NAMES = 'for file in {files}; do basename "${file%.*}"; done';

export function detectCargo({ has, read }: ProjectFiles): Toolchain | undefined {
  if (!has("Cargo.toml")) return undefined;
  // Without the option, Cargo tests only a workspace's root package.
  const all = /^\[workspace[\].]/m.test(read("Cargo.toml")) ? " --workspace" : "";
  return { tests: [`cargo test${all}`], runner: /^cargo (\+\S+ )?(test|nextest)\b/ };
}

export function detectGo({ has, read }: ProjectFiles): Toolchain | undefined {
  const runner = /^(go test|gotestsum|richgo test|ginkgo)\b|^\$\(GOTEST\)/;
  // Go tests packages, not files.
  const testFiles = `go test $(for file in {files}; do dirname "./$file"; done | sort -u)`;
  // `./...` does not descend into other modules.
  const modules = [...read("go.work").matchAll(/^\s*(?:use\s+)?(\.\S*)\s*(?:\/\/.*)?$/gm)].map(([, path = ""]) =>
    quote(`./${posix.join(path, "...")}`),
  );
  if (modules.length > 0) return { tests: [`go test ${modules.join(" ")}`], testFiles, runner };
  return has("go.mod") ? { tests: ["go test ./..."], testFiles, runner } : undefined;
}

export function detectJvm({ has, read, isExecutable }: ProjectFiles): Toolchain | undefined {
  const runner = /^(sh \S*)?(mvnw?|gradlew?) .*\b(test|verify|check|build|package|install)\b/;
  const program = (wrapper: string, installed: string): string =>
    has(wrapper) ? `${isExecutable(wrapper) ? "" : "sh "}./${wrapper}` : installed;
  if (has("pom.xml")) {
    // `verify` adds integration tests and linters, but also signs the release where that is not kept to a profile.
    const signs = read("pom.xml")
      .replace(/<profiles>.*<\/profiles>/s, "")
      .includes("maven-gpg-plugin");
    const maven = `${program("mvnw", "mvn")} --batch-mode`;
    const testFiles = `${maven} test -Dsurefire.failIfNoSpecifiedTests=false -Dtest="$(${CLASS_NAMES} | paste -sd, -)"`;
    return { tests: [`${maven} ${signs ? "test" : "verify"}`], testFiles, runner };
  }
  if (!["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"].some(has)) return undefined;
  return { tests: [`${program("gradlew", "gradle")} --no-daemon check`], runner };
}

export function detectCmake({ has, read, paths }: ProjectFiles): Toolchain | undefined {
  if (!has("CMakeLists.txt")) return undefined;
  const text = read("CMakeLists.txt");
  const folder =
    paths.some((path) => path.startsWith("build/")) && !has("build/CMakeCache.txt") ? "cmake-build" : "build";
  const switches = [
    ...text.matchAll(/^\s*option\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_TEST(?:S|ING)?)\s[^)]*\bOFF\s*\)/gim),
  ];
  const options = switches.map(([, name]) => ` -D${name}=ON`).join("");
  const build = `cmake -S . -B ${folder}${options} && cmake --build ${folder}`;
  if (!/^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))/im.test(text)) return { checks: [build], tests: [] };
  return { tests: [`${build} && ctest --test-dir ${folder} --output-on-failure`], runner: /^ctest\b/ };
}
