import { UsageError } from "../domain/errors.ts";
import type { Path } from "./shape.ts";

/** One place that settings come from, with each scalar still a string, as the user wrote it. */
export interface Source {
  values: Readonly<Record<string, unknown>>;
  /** Such as `hydraflow.yaml line 3`. */
  locate(path: Path): string;
}

/** Collected while loading, so that one message can list everything. */
export interface Diagnostics {
  problems: string[];
  warnings: string[];
}

/** Its message has the warnings too, since one may name the cause, as one about the encoding does. */
export class SettingsError extends UsageError {
  readonly diagnostics: Diagnostics;

  constructor(diagnostics: Diagnostics) {
    super(unusableSettings([...diagnostics.problems, ...diagnostics.warnings]));
    this.diagnostics = diagnostics;
  }
}

export function unusableSettings(lines: readonly string[]): string {
  return ["The settings cannot be used:", ...new Set(lines)].join("\n  ");
}

const RETIRED_KEYS: readonly string[] = ["discover_label", "shape_label", "collapse_discover_shape"];

export function retiredKeyWarning(key: string): string | undefined {
  if (!RETIRED_KEYS.includes(key)) return undefined;
  return `${key} is retired and has no effect, since discovery and shaping are part of planning. Remove it.`;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Describes a value for a message, briefly and on one line. A URL is never quoted, since it may hold a password. */
export function describeValue(value: unknown): string {
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : "a list";
  if (isRecord(value)) return "a group of keys";
  if (value === null || value === undefined || value === "") return "empty";
  if (typeof value !== "string") return String(value);
  if (/[/@]/.test(value) && value.includes(":")) return "the address given";
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}
