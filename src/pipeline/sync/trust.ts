import { ACTIONS_ACCOUNT } from "../../domain/forges.ts";
import type { Comment, Issue } from "../../domain/issue.ts";
import { isTrustedBot, type Settings } from "../../domain/settings.ts";
import type { Pipeline } from "../pipeline.ts";

type Judge = Pick<Pipeline, "settings" | "forge">;

/** Whether this person's comments reach prompts and steer the pipeline. A failed look-up throws, and grants nothing. */
export async function isTrusted(pipeline: Judge, login: string): Promise<boolean> {
  const { settings } = pipeline;
  if (settings.human_steering_authorized_users && !isListed(settings, login)) return false;
  return mayStartWork(pipeline, login);
}

export async function isByTrustedPerson(pipeline: Judge, { author, bot }: Comment): Promise<boolean> {
  // An App is a bot, and what a person says through the dashboard or a command is posted in its name.
  const speaksForPerson = !bot || (author === (await pipeline.forge.self()) && author !== ACTIONS_ACCOUNT);
  return speaksForPerson && isTrusted(pipeline, author);
}

export async function isByTrustedBot({ settings, forge }: Judge, { author, bot }: Comment): Promise<boolean> {
  if (!isTrustedBot(settings, author) || author === (await forge.self())) return false;
  // On GitHub, anyone may take the name of an App for an ordinary account.
  return bot || settings.forge.kind !== "github" || forge.canWrite(author);
}

/** Whether a label that this person applies starts work, and an issue that they write needs nobody to vouch for it. */
export async function mayStartWork({ settings, forge }: Judge, login: string): Promise<boolean> {
  if (login === (await forge.self())) return true;
  // On Gitea a bot has an ordinary account, which may well have write access.
  if (isTrustedBot(settings, login)) return false;
  return isListed(settings, login) || forge.canWrite(login);
}

export function isOwnedByTrustedBot({ settings }: Judge, { isPullRequest, author }: Issue): boolean {
  return isPullRequest === true && isTrustedBot(settings, author);
}

/** Whether the title and body need nobody to vouch for them. */
export async function hasTrustedAuthor(pipeline: Judge, issue: Issue): Promise<boolean> {
  return isOwnedByTrustedBot(pipeline, issue) || mayStartWork(pipeline, issue.author);
}

/**
 * The pipeline for one sync, in which the forge is asked once about each person, even if it fails to answer.
 * The next sync asks again, so a revoked permission is not kept.
 */
export function withRememberedPermissions<Reader extends Judge>(pipeline: Reader): Reader {
  const answers = new Map<string, Promise<boolean>>();
  const canWrite = (login: string): Promise<boolean> => {
    const answer = answers.get(login) ?? pipeline.forge.canWrite(login);
    answers.set(login, answer);
    return answer;
  };
  return { ...pipeline, forge: { ...pipeline.forge, canWrite } };
}

function isListed(settings: Settings, login: string): boolean {
  return settings.human_steering_authorized_users?.some((name) => name.toLowerCase() === login.toLowerCase()) === true;
}
