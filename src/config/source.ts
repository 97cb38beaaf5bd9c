import { closest, distance } from "fastest-levenshtein";
import type { Path } from "./shape.ts";

/** One place that settings come from, with its scalars still text as they were typed. */
export interface Source {
  values: Readonly<Record<string, unknown>>;
  /** Such as `hydraflow.yaml line 3`. */
  locate(path: Path): string;
}

/** Collected while loading, so that one message can list everything. */
export interface Remarks {
  problems: string[];
  warnings: string[];
}

const RETIRED_KEYS: readonly string[] = ["discover_label", "shape_label", "collapse_discover_shape"];

export function retirementOf(key: string): string | undefined {
  if (!RETIRED_KEYS.includes(key)) return undefined;
  return `${key} is retired and has no effect, since discovery and shaping are part of planning. Remove it.`;
}

export function suggestion(typed: string, valid: readonly string[]): string {
  const nearest = closest(typed, valid);
  return distance(typed, nearest) <= nearest.length / 2
    ? `Did you mean ${nearest}?`
    : `The nearest valid spelling is ${nearest}.`;
}

export function isGroup(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A value as a message shows it: short, on one line, and never an address, which may hold a password. */
export function shown(value: unknown): string {
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : "a list";
  if (isGroup(value)) return "a group of keys";
  if (value === null || value === undefined || value === "") return "empty";
  if (typeof value !== "string") return String(value);
  if (/[/@]/.test(value) && value.includes(":")) return "the address given";
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}
