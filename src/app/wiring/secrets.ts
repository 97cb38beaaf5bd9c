import { join } from "node:path";
import { geminiFolder } from "../../agents/acp/profiles.ts";
import { accountOf, accountSecrets, claudeFolder } from "../../agents/claude/account.ts";
import { codexHome } from "../../agents/codex/login.ts";
import { spellingsOf } from "../../domain/rules/secrets.ts";
import { allAgents } from "../../domain/settings.ts";
import { serverSecrets } from "../../process/environment.ts";
import { readIfPossible } from "../../process/paths.ts";
import type { Project } from "./project.ts";

const SECRET_NAME = /(^|_)(TOKEN|SECRET|KEY|PASSWORD)(_|$)/;
const KNOWN_PREFIX = /^(HYDRAFLOW|GH|GITHUB|GITEA|ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE)_/;
const LOGIN_FIELD = /"[\w-]{0,40}(?:token|key)"\s*:\s*"([^"\\]{20,})"/gi;
/** Shorter values are ignored: a test database's password is often a plain word, which any diff may contain. */
const MIN_SECRET_LENGTH = 16;
const REREAD_MS = 5000;

interface Sources extends Pick<Project, "root" | "env" | "settings"> {
  forge: Pick<Project["forge"], "server">;
  clock: Pick<Project["clock"], "now">;
}

/** Returns a function that lists the known secrets in every encoding. Logins and App tokens change during a run. */
export function watchSecrets({ root, env, settings, forge, clock }: Sources): () => readonly string[] {
  const passedOn = [...allAgents(settings), settings.workspace].flatMap((user) => user.env);
  const known = new Set(
    Object.entries(env).flatMap(([name, value]) =>
      value &&
      SECRET_NAME.test(name) &&
      (KNOWN_PREFIX.test(name) || (passedOn.includes(name) && value.length >= MIN_SECRET_LENGTH))
        ? [value]
        : [],
    ),
  );
  const others = [settings.notify_url, settings.database_url, ...serverSecrets(env, settings)];
  for (const value of others) if (value) known.add(value);
  const logins = [
    join(claudeFolder(env), ".credentials.json"),
    join(codexHome(env), "auth.json"),
    join(geminiFolder(env), "oauth_creds.json"),
  ];

  let readAt = Number.NEGATIVE_INFINITY;
  let counted = -1;
  let spellings: readonly string[] = [];
  return () => {
    if (clock.now() - readAt > REREAD_MS) {
      readAt = clock.now();
      for (const secret of logins.flatMap(tokensIn)) known.add(secret);
      for (const secret of claudeSecrets({ root, env, settings })) known.add(secret);
    }
    for (const secret of forge.server?.secrets() ?? []) known.add(secret);
    if (known.size !== counted) [counted, spellings] = [known.size, spellingsOf([...known])];
    return spellings;
  };
}

/** Those of Claude Code's cloud and of its saved settings. */
function claudeSecrets(project: Pick<Project, "root" | "env" | "settings">): string[] {
  return allAgents(project.settings)
    .filter(({ kind }) => kind === "claude")
    .flatMap((agent) => accountSecrets(accountOf(agent, project)))
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH);
}

function tokensIn(file: string): string[] {
  return [...(readIfPossible(file) ?? "").matchAll(LOGIN_FIELD)].flatMap((match) => match[1] ?? []);
}
