import { basename } from "node:path";
import { expect, test } from "vitest";
import { runWithImages } from "../../src/agents/image-run.ts";
import { imagesOf } from "../../src/agents/images.ts";
import { png } from "../support/images.ts";
import { attach } from "./support.ts";

const hex = (digits: string) => Buffer.from(digits.replaceAll(" ", ""), "hex");
const JPEG = hex("ffd8 ffc0 000b 08 0001 0001 01 011100 ffda 0008 01 0100 003f00 55 ffd9");
const GIF = hex("474946383961 0100 0100 80 00 00 000000 ffffff 2c 0000 0000 0100 0100 00 02 02 4401 00 3b");
const WEBP = hex("52494646 1a000000 57454250 5650384c 0d000000 2f00000010071011118888fe0700");
const HEIC = hex("00000018 66747970 68656963 00000000 6d696631 68656963");
const padded = (bytes: number) => Buffer.concat([png(1, 1)], bytes);

async function sort(files: Parameters<typeof attach>[0]) {
  const notes: string[] = [];
  const images = await imagesOf({ attachments: attach(files), onTranscript: ({ text }) => notes.push(text) });
  return { shown: images.map(({ path, mediaType }) => `${basename(path)} ${mediaType}`), notes };
}

test("an image is told by its content", async () => {
  expect(await sort({ shot: png(8000, 1), "a.png": JPEG, "b.log": GIF, c: WEBP, "d.log": "text", empty: "" })).toEqual({
    shown: ["shot image/png", "a.png image/jpeg", "b.log image/gif", "c image/webp"],
    notes: [],
  });
});

test.each([
  ["page.png", "<html>Sign in</html>", "not a PNG"],
  ["logo.svg", "<svg/>", "not a PNG"],
  ["photo.heic", HEIC, "not a PNG"],
  ["header.png", png(1, 1).subarray(0, 14), "not a PNG"],
  ["flat.png", png(0, 1), "damaged"],
  ["cut.png", png(1, 1).subarray(0, -12), "damaged"],
  ["cut.jpg", JPEG.subarray(0, -2), "damaged"],
  ["cut.gif", GIF.subarray(0, -2), "damaged"],
  ["cut.webp", WEBP.subarray(0, -2), "damaged"],
  ["tall", png(1, 8001), "over 8000 pixels"],
  ["large", padded(3_750_001), "over 3.75 MB"],
])("%s stays a file, with a note", async (name, content, why) => {
  const note = expect.stringMatching(`^${name} is given only as a file, since .*${why}`);
  expect(await sort({ [name]: content })).toEqual({ shown: [], notes: [note] });
});

test("an image that would make the request too large is left out, and a later one that fits is shown", async () => {
  const large = padded(3_500_000);
  const { shown, notes } = await sort({ a: large, b: large, c: large, d: large, e: png(1, 1) });
  expect(shown.map((each) => each[0])).toEqual(["a", "b", "c", "e"]);
  expect(notes).toEqual([expect.stringMatching(/^d .*together/)]);
});

test.each([
  ["the model has already worked", (run) => run.onTranscript({ kind: "tool", text: "ls" }), "failed"],
  ["it has taken guidance, which only a new prompt would hold", (run) => run.onSteerable(() => true), "stopped"],
])("a run whose image is refused is not repeated on the spot if %s", async (_, act, kind) => {
  let starts = 0;
  const run = async (given) => {
    starts++;
    act(given);
    return { result: { kind: "failed", reason: "Could not process image" }, usage: {} };
  };
  const request = {
    attachments: attach({ a: png(1, 1) }),
    onTranscript() {},
    onSteerable: (send) => send("Be brief."),
  };
  const { result } = await runWithImages({ provider: "any", showsImages: true, run }, request, []);
  expect([result.kind, starts]).toEqual([kind, 1]);
});
