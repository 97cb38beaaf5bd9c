import type { Stage } from "../../domain/rules/stages.ts";
import type { Paint, Style } from "../terminal.ts";

const STAGE_STYLES: Readonly<Record<Stage, Style>> = {
  triage: "cyan",
  plan: "cyan",
  implement: "cyan",
  review: "cyan",
  epic: "cyan",
  hitl: "yellow",
  parked: "yellow",
  merged: "green",
};

export function stageWord(paint: Paint, stage: Stage | null, state?: "open" | "closed"): string {
  if (state === "closed" && stage !== "merged") return paint("dim", "closed");
  return stage ? paint(STAGE_STYLES[stage], stage) : paint("dim", "no stage");
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${twoDigits(seconds % 60)}s`;
  return `${Math.floor(minutes / 60)}h ${twoDigits(minutes % 60)}m`;
}

export function localTime(at: Date): string {
  return [at.getHours(), at.getMinutes(), at.getSeconds()].map(twoDigits).join(":");
}

export function localDate(at: Date): string {
  return [at.getFullYear(), at.getMonth() + 1, at.getDate()].map(twoDigits).join("-");
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}
