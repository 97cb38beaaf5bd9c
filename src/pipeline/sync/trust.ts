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

function isListed(settings: Settings, login: string): boolean {
  return settings.human_steering_authorized_users?.some((name) => name.toLowerCase() === login.toLowerCase()) === true;
}
