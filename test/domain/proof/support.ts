import { testChangesIn } from "../../../src/domain/proof/test-changes.ts";
import { settingsSchema } from "../../../src/domain/settings.ts";

export type Texts = Record<string, string>;
/** Null deletes a file. */
export type Edits = Record<string, string | null>;

const treeOf = (texts: Texts) => ({ paths: Object.keys(texts), read: (path: string) => texts[path] ?? "" });

/** What the rules make of these edits to these files. */
export function changesOf(before: Texts, edits: Edits, settings: object = {}) {
  const after = Object.fromEntries(Object.entries({ ...before, ...edits }).filter(([, text]) => text !== null));
  const diff = { before: treeOf(before), after: treeOf(after as Texts), changed: Object.keys(edits) };
  return testChangesIn(diff, settingsSchema.parse({ check_command: "npm test", ...settings }));
}
