import { expect } from "vitest";
import { eventually } from "./eventually.ts";

const PRINTED = /(http:\/\/127\.0\.0\.1:\d+)\/\?token=(\S+)\n/;

/** Waits for the link in the log of `run`. A token that the user has chosen is not printed. */
export async function dashboardLink(readLog: () => string, chosenToken?: string) {
  const [, origin = "", printed = ""] = await eventually(() => PRINTED.exec(readLog()) ?? expect.fail(readLog()));
  const token = chosenToken ?? printed;
  return { origin, token, link: `${origin}/?token=${token}` };
}
