import { expect, test } from "vitest";
import { courtesyIn } from "../../../src/domain/people/courtesy.ts";

test.each([
  "Thanks!",
  "thank you so much 🙏🏽",
  "👍",
  ":+1:",
  "Ah, I see. That makes sense, thanks for explaining.",
  "> Because of the cache.\r\n\r\n@pipeline got it",
  "Nice work",
])("%j only thanks", (body) => expect(courtesyIn(body)).toBe("thanks"));

test.each(["LGTM", "lgtm 🚀", "Looks good to me, thanks!", "Ship it.", "**Approved**"])("%j means to approve", (body) =>
  expect(courtesyIn(body)).toBe("approval"),
);

test.each([
  "LGTM, but rename it",
  "Thanks?",
  "Not good",
  "no",
  "👎",
  "?",
  "-1",
  "This one",
  "Is this really ok",
  "> [!WARNING]\n> This drops the table.",
  "> Do not ship it.",
  "again",
  "Great, 2 to go",
  "ok `x`",
  "不要这样",
  "```suggestion\n```",
])("%j is a remark", (body) => expect(courtesyIn(body)).toBeUndefined());
