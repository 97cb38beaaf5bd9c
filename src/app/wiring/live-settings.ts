import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../domain/errors.ts";
import { repositoriesOf, type Settings } from "../../domain/settings.ts";
import { oneLine } from "../../domain/text/format.ts";
import { readIfPossible } from "../../process/paths.ts";
import type { Installation } from "./installation.ts";
import type { Project } from "./project.ts";

/** The limits and budgets. Nothing else follows the file, since merely switching branches can change it. */
const LIMIT = /^max_|_timeout(_minutes)?$/;
const STRICTNESS: readonly Settings["merge"][] = ["auto", "proven", "manual"];
const KEPT = "The last good settings stay in force.";

/**
 * Returns a function that applies to the running settings what has changed in their files and may change without a
 * restart, and says whether there was any. What it cannot apply it logs, and keeps in `source.warning`.
 */
export function followSettings(installation: Installation): () => Promise<boolean> {
  const { log, source } = installation;
  const inUse = new Set(source.files.filter(contentOf));
  let seen: readonly string[] = [];
  const warn = (message: string | undefined): void => {
    if (message !== undefined && message !== source.warning) log.warn(message);
    source.warning = message;
  };

  return async () => {
    const contents = source.files.map(contentOf);
    if (isDeepStrictEqual(contents, seen)) return false;
    // An editor may empty or remove a file while it is loaded, to write it again. The next call then starts over.
    const changedMeanwhile = (): boolean => !isDeepStrictEqual(source.files.map(contentOf), contents);
    try {
      for (const [index, file] of source.files.entries()) {
        if (contents[index]) inUse.add(file);
        // It would be read as asking for the defaults, a higher budget among them.
        else if (inUse.has(file)) throw new Error(`${file} is missing or empty.`);
      }
      const { settings } = await source.load();
      if (changedMeanwhile()) return false;
      seen = contents;
      const { applied, ignored } = applyAll(installation, settings);
      if (applied.length > 0) log.info(`New settings are in force: ${applied.join(", ")}.`);
      warn(ignored.length > 0 ? `These settings have changed, and need a restart: ${ignored.join(", ")}.` : undefined);
      return applied.length > 0;
    } catch (error) {
      if (changedMeanwhile()) return false;
      seen = contents;
      warn(`${oneLine(messageOf(error), 600)} ${KEPT}`);
      return false;
    }
  };
}

function contentOf(path: string): string {
  return readIfPossible(path)?.trim() ?? "";
}

function applyAll({ settings, projects }: Installation, next: Settings): { applied: string[]; ignored: string[] } {
  const entries = repositoriesOf(next);
  // One that has lost its entry keeps what it has, but must not miss a stricter `merge`.
  const settingsFor = (project: Project): Settings =>
    entries.find(({ name }) => (settings.repos ? name === project.name : name === undefined))?.settings ?? {
      ...project.settings,
      merge: next.merge,
    };
  const namesIn = ({ repos }: Settings): unknown => repos?.map(({ name }) => name).sort();
  const changes = [
    apply(settings, next),
    ...projects.map((project) => apply(project.settings, settingsFor(project))),
    { applied: [], ignored: isDeepStrictEqual(namesIn(settings), namesIn(next)) ? [] : ["repos"] },
  ];
  return {
    applied: [...new Set(changes.flatMap(({ applied }) => applied))],
    ignored: [...new Set(changes.flatMap(({ ignored }) => ignored))],
  };
}

/** Changes `current` in place, so that a step under way sees a stricter `merge` before it merges. */
function apply(current: Settings, next: Settings): { applied: string[]; ignored: string[] } {
  const [before, after] = [new Map(Object.entries(current)), new Map(Object.entries(next))];
  const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
    (key) => key !== "repos" && !isDeepStrictEqual(before.get(key), after.get(key)),
  );
  const isStricter = STRICTNESS.indexOf(next.merge) > STRICTNESS.indexOf(current.merge);
  const live = changed.filter((key) => LIMIT.test(key) || (key === "merge" && isStricter));
  Object.assign(current, Object.fromEntries(live.map((key) => [key, after.get(key)])));
  return {
    applied: live.map((key) => `${key} is ${after.get(key) ?? "unset"}`),
    ignored: changed.filter((key) => !live.includes(key)),
  };
}
