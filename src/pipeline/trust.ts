import type { Pipeline } from "./pipeline.ts";

/** Whether this person's comments reach prompts and steer the pipeline. A failed look-up throws, and grants nothing. */
export async function isTrusted({ settings, forge }: Pipeline, login: string): Promise<boolean> {
  const listed = settings.human_steering_authorized_users;
  return listed ? listed.some((name) => name.toLowerCase() === login.toLowerCase()) : forge.canWrite(login);
}
