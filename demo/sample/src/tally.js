import { formatAmount, parseAmount } from "./amount.js";
import { split } from "./split.js";

const [amount, people = "2"] = process.argv.slice(2);

try {
  console.log(split(parseAmount(amount), Number(people)).map(formatAmount).join("\n"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
