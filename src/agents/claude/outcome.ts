import type { RunResult } from "../../domain/journal/values.ts";
import { gaveUp, lasting, type Outage, passing, quoting } from "../outage.ts";
import { QUOTED_LENGTH, shorten } from "../output.ts";
import type { Progress } from "../program.ts";
import { HELPER_STEP } from "./account.ts";
import type { ClaudeEvent } from "./events.ts";

/** The CLI's error types that are outages, not failures of the issue, each with a message for the user. */
const OUTAGES = new Map([
  [
    "authentication_failed",
    lasting("Check ANTHROPIC_API_KEY or log in.", "Claude Code is not signed in, or its key was refused."),
  ],
  [
    "cloud_credential_error",
    lasting("Renew the cloud's credentials, or run `hydraflow doctor`.", "Claude Code could not load them."),
  ],
  [
    "oauth_org_not_allowed",
    lasting("Check the Claude subscription, or set ANTHROPIC_API_KEY.", "This login may not use Claude Code."),
  ],
  ["account_on_hold", lasting("Sign in to the Claude account to see why it is on hold.", "It cannot be used.")],
  ["verification_required", lasting("Sign in to the Claude account and verify it.", "It cannot be used until then.")],
  ["billing_error", lasting("Check the Claude account's credit and billing.", "It cannot pay for the run.")],
  ["model_not_found", lasting("Check `model` in the agent's settings.", "Claude does not offer this model.")],
  ["rate_limit", passing("Claude's rate or usage limit was reached.")],
  ["overloaded", passing("Claude's service is overloaded.")],
  ["server_error", passing("Claude's service is failing or cannot be reached.")],
]);

/** For a longer wait, it is better to pause the provider and free the worker. */
const LONGEST_RETRY_MS = 10_000;

/** Derives a run's result from its events. Only the CLI's error fields can signal an outage, never model output. */
export class Outcome {
  readonly #now: () => number;
  readonly #cloud: string | undefined;
  #final: Extract<ClaudeEvent, { type: "result" }> | undefined;
  #error: string | undefined;
  #resetAt: number | undefined;
  #stuck = false;

  /** `cloud` is the name of the one that pays, if any. */
  constructor(now: () => number, cloud?: string) {
    this.#cloud = cloud;
    this.#now = now;
  }

  add(event: ClaudeEvent): void {
    if (event.type === "assistant") {
      this.#error = event.error ?? undefined;
    } else if (event.type === "rate_limit_event") {
      const { status, resetsAt } = event.rate_limit_info;
      this.#resetAt = status === "rejected" && resetsAt !== undefined ? resetsAt * 1000 : undefined;
    } else if (event.type === "system" && event.retry_delay_ms > LONGEST_RETRY_MS) {
      this.#error = OUTAGES.has(event.error) ? event.error : "server_error";
      this.#resetAt ??= Math.round(this.#now() + event.retry_delay_ms);
      this.#stuck = true;
    } else if (event.type === "result") {
      this.#final = { ...event, structured_output: event.structured_output ?? this.#final?.structured_output };
    }
  }

  /** A cloud's refusal has the same type as Anthropic's, and another remedy. */
  #stepFor(outage: Outage): Outage {
    if (this.#cloud === undefined || this.#error !== "authentication_failed") return outage;
    return lasting(`Check the credentials and permissions for ${this.#cloud}.`, "They were refused.");
  }

  progress(): Progress {
    if (this.#stuck) return "stuck";
    return this.#final ? "finished" : "working";
  }

  /** Undefined where the events do not say how the run ended. */
  result(): RunResult | undefined {
    const final = this.#final;
    const answer = final?.structured_output ?? undefined;
    if (answer !== undefined) return { kind: "answer", answer };
    const detail = shorten(final?.result || (final?.errors.join(" ") ?? ""), QUOTED_LENGTH);
    // This error has no type of its own.
    if (this.#error && detail.startsWith("Your apiKeyHelper")) return lasting(HELPER_STEP, "The helper gave no key.");
    const outage = OUTAGES.get(this.#error ?? "");
    if (outage) return { ...quoting(this.#stepFor(outage), detail), resetAt: this.#resetAt };
    if (!final) return undefined;
    if (final.subtype === "error_max_budget_usd") return { kind: "stopped" };
    if (final.is_error && this.#error) return gaveUp("Claude Code", detail || this.#error);
    // The model can cause these, as with invalid answers, so they say nothing of the account.
    if (final.is_error) return { kind: "failed", reason: `Claude Code stopped: ${detail || final.subtype}` };
    return { kind: "failed", reason: `The agent replied in prose and gave no structured answer: ${detail}` };
  }
}
