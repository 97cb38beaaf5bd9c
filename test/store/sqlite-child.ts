import { once } from "node:events";
import { openDatabase } from "../../src/store/database.ts";
import { lockRun } from "../../src/store/run-lock.ts";
import { createStore } from "../../src/store/store.ts";

// `lock HOME` holds the run lock until it is killed. `write FILE` waits for input, then writes twenty lines.
const [action, path] = process.argv.slice(2);
if (action === "lock") {
  process.stdin.on("data", await lockRun(path));
  console.log("locked");
} else {
  console.log("ready");
  await once(process.stdin, "data");
  const { transcripts } = createStore(await openDatabase(path));
  for (let run = 0; run < 20; run++)
    await transcripts.append({ repo: "shop", number: 1 }, run, [{ kind: "note", text: "" }]);
}
