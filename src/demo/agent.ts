// The demo's `command` agent: a program that plays script.ts. It calls no model, so it reports no cost.
import { cp } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { roleSchema } from "../domain/answers.ts";
import { SCRIPT, UNSCRIPTED } from "./script.ts";

const requestSchema = z.object({ role: roleSchema, prompt: z.string(), issue: z.object({ title: z.string() }) });

const paceMs = Number(process.argv[2] ?? 0);
const { role, prompt, issue } = requestSchema.parse(await json(process.stdin));
const scenes = SCRIPT.find(({ title }) => title === issue.title)?.scenes(prompt) ?? UNSCRIPTED;
const scene = scenes[role];

if (scene) {
  console.log(`[scripted] ${scene.says}`);
  await sleep(paceMs);
  if (scene.writes) await cp(new URL(`../../demo/changes/${scene.writes}`, import.meta.url), ".", { recursive: true });
  console.log(JSON.stringify({ answer: scene.answer }));
} else {
  console.error(`The demo's agent is scripted, and has no ${role} answer for this issue.`);
  process.exitCode = 1;
}
