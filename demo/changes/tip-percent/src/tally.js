import { parseArgs } from "node:util";
import { formatAmount, parseAmount } from "./amount.js";
import { parsePeople } from "./people.js";
import { split } from "./split.js";
import { withTip } from "./tip.js";

try {
  const { values, positionals } = parseArgs({ options: { tip: { type: "string" } }, allowPositionals: true });
  const [amount, people = "2"] = positionals;
  const shares = split(withTip(parseAmount(amount), values.tip ?? "0"), parsePeople(people));
  console.log(shares.map(formatAmount).join("\n"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
