import type { CommitSettings, Diagnosis } from "../ports/forge-server.ts";

/** A DCO app can be required by the forge alone, with no trace in the repository's files. */
export function diagnoseSignOff(required: readonly string[], commits: CommitSettings | undefined): Diagnosis[] {
  const check = required.find((name) => /\bdco\b|\bsigned-off-by\b/i.test(name));
  if (check === undefined || commits?.git.sign_off) return [];
  const detail = `It is not set, and the required check ${check} looks for a sign-off.`;
  return [{ level: "warning", subject: "git.sign_off", detail, fix: "Set git.sign_off to true." }];
}
