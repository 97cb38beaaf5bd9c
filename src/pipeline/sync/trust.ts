import type { Settings } from "../../domain/settings.ts";
import type { Pipeline } from "../pipeline.ts";

type Judge = Pick<Pipeline, "settings" | "forge">;

/** Whether this person's comments reach prompts and steer the pipeline. A failed look-up throws, and grants nothing. */
export async function isTrusted(pipeline: Judge, login: string): Promise<boolean> {
  const { settings } = pipeline;
  return settings.human_steering_authorized_users ? isListed(settings, login) : mayStartWork(pipeline, login);
}

/** Whether a label that this person applies starts work, and an issue that they write needs nobody to vouch for it. */
export async function mayStartWork({ settings, forge }: Judge, login: string): Promise<boolean> {
  if (login === (await forge.self()) || isListed(settings, login)) return true;
  return forge.canWrite(login);
}

/**
 * The pipeline for one sync, in which the forge is asked once about each person, even if it fails to answer.
 * The next sync asks again, so a revoked permission is not kept.
 */
export function withRememberedPermissions(pipeline: Pipeline): Pipeline {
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
