import { confirm, select, text } from "@clack/prompts";
import type { Choices } from "../app/setup/init.ts";

/** The questions of `init`. Undefined on Ctrl-C. */
export async function askChoices(suggested: Choices, hosts: readonly string[]): Promise<Choices | undefined> {
  const merge = await select<Choices["merge"]>({
    message: "When a change has passed review and checks, what happens?",
    options: [
      { value: "manual", label: "It waits for my /approve" },
      { value: "auto", label: "It merges" },
      { value: "proven", label: "It merges if its tests prove it, and otherwise waits" },
    ],
    initialValue: suggested.merge,
  });
  if (typeof merge === "symbol") return undefined;

  const defaultBudget = String(suggested.max_daily_cost_usd);
  const budget = await text({
    message: "How many dollars may agents spend in a day?",
    placeholder: defaultBudget,
    defaultValue: defaultBudget,
    validate: (typed) => (!typed || dollarsIn(typed) > 0 ? undefined : "Give an amount above 0, such as 50."),
  });
  if (typeof budget === "symbol") return undefined;

  const message = `Let agents and commands reach only ${hosts.join(", ")} and the model's provider? It needs the sandbox.`;
  const limitNetwork = hosts.length > 0 && (await confirm({ message, initialValue: false }));
  return typeof limitNetwork === "symbol" ? undefined : { merge, max_daily_cost_usd: dollarsIn(budget), limitNetwork };
}

/** Zero if the text is not an amount. */
function dollarsIn(typed: string): number {
  return Number(/^\$?(\d{1,9}(?:\.\d{1,2})?)$/.exec(typed.trim())?.[1] ?? 0);
}
