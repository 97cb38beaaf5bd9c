import { formatAmount, parseAmount } from "./amount.js";
import { parsePeople } from "./people.js";
import { split } from "./split.js";

const [amount, people = "2"] = process.argv.slice(2);

try {
  console.log(split(parseAmount(amount), parsePeople(people)).map(formatAmount).join("\n"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
