import { parseArgs } from "node:util";
import { formatAmount, parseAmount } from "./amount.js";
import { parsePeople } from "./people.js";
import { split } from "./split.js";
import { roundUp } from "./tip.js";

try {
  const { values, positionals } = parseArgs({ options: { "round-up": { type: "boolean" } }, allowPositionals: true });
  const [amount, people = "2"] = positionals;
  const shares = split(parseAmount(amount), parsePeople(people));
  console.log((values["round-up"] ? shares.map(roundUp) : shares).map(formatAmount).join("\n"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
