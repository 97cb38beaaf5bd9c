import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDirective } from "../../../src/domain/people/comment-text.ts";

const verbs = fc.constantFrom("steer", "pause", "resume", "redo", "abort", "choose", "approve");

test.each([
  ["/pause.", "pause", ""],
  ["/steer: x", "steer", "x"],
  ["/choose:B", "choose", "B"],
  ["/steer .env stays\n\n/abort", "steer", ".env stays\n\n/abort"],
])("%j is a directive", (body, verb, text) => expect(parseDirective(body)).toEqual({ verb, text }));

test.each(["", "/", "/paused", "/steer/x", "/usr/bin", "/pause.sh", "/pause-all", "/approve?", "/ pause", "/pauſe"])(
  "%j is not a directive",
  (body) => expect(parseDirective(body)).toBeUndefined(),
);

test("a verb in any case, after any blank space, keeps all of its text", () => {
  const cased = verbs.chain((verb) => fc.mixedCase(fc.constant(verb)));
  const blank = fc.string({ unit: fc.constantFrom(" ", "\t", "\r\n", "\ufeff") });
  fc.assert(
    fc.property(
      blank,
      cased,
      fc.constantFrom(" ", "\n", ": "),
      fc.string({ unit: "binary" }),
      (lead, verb, gap, text) => {
        expect(parseDirective(`${lead}/${verb}${gap}${text}`)).toEqual({ verb: verb.toLowerCase(), text: text.trim() });
      },
    ),
    { seed: 3 },
  );
});

test("a directive that is quoted, fenced or further down does nothing", () => {
  fc.assert(
    fc.property(fc.constantFrom("> ", "`", "```\n", "Hello\n", "<!-- -->"), verbs, fc.string(), (lead, verb, text) => {
      expect(parseDirective(`${lead}/${verb} ${text}`)).toBeUndefined();
    }),
    { seed: 3 },
  );
});
