import { cut } from "../../../domain/text/format.ts";
import type { Step } from "../../step/step.ts";

const MAX_LENGTH = 10_000;

/** Where each forge looks, first choice first. */
const FOLDERS = { gitea: ["", ".gitea/", ".github/", "docs/"], others: [".github/", "", "docs/", ".gitea/"] };
const NAME = /^pull_request_template(?:\.(?:md|markdown|txt|ya?ml))?$/i;

/** The repository's template for a pull request's description. One in a folder of several is for a person to pick. */
export async function readTemplate({ repository, settings, state }: Step, base: string): Promise<string | undefined> {
  if (state.adopted) return undefined;
  const paths = [...(await repository.listFiles(base)).keys()].filter((path) => /pull_request_template/i.test(path));
  const folders = FOLDERS[settings.forge.kind === "gitea" ? "gitea" : "others"];
  const single = folders.flatMap((folder) =>
    paths.filter((path) => path.startsWith(folder) && NAME.test(path.slice(folder.length))),
  );
  const choices = paths.filter((path) => /^(?:\.github\/|\.gitea\/|docs\/)?pull_request_template\/[^/]+$/i.test(path));
  const path = single[0] ?? (choices.length === 1 ? choices[0] : undefined);
  const text = path && (await repository.readFile(base, path));
  return (text && cut(text.replaceAll("\r\n", "\n").trim(), MAX_LENGTH)) || undefined;
}
