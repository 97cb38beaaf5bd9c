import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { DOWNLOAD_MS, MAX_ATTACHMENT_BYTES } from "../../../src/domain/attachments.ts";
import { LastingError } from "../../../src/domain/errors.ts";
import { onGitHub } from "../../support/in-process/github-world.ts";
import { createWorld } from "../../support/in-process/world.ts";

const file = (name: string, text = name) => ({ name, bytes: Buffer.from(text) });

test("every role is quoted what the issue refers to, one level deep, and an outsider's by number alone", async () => {
  const { github, world, prompts } = await onGitHub();
  const { maintainer, outsider } = github;
  await maintainer.file({ title: "deeper-words" });
  await maintainer.file({ title: "Name the flag", body: "Like #1. <!-- hidden-words -->" });
  await maintainer.comment(2, "We call it --dry-run.");
  await outsider.comment(2, "outsider-words");
  await outsider.file({ title: "outsider-words", body: "outsider-words" });
  await maintainer.file({ title: "From a comment" });
  await maintainer.close(4, "not_planned");
  await maintainer.file({
    title: "Add it",
    body: "Use the name decided in #2, see #3 and #77",
    labels: ["hydraflow-plan"],
  });
  await maintainer.comment(5, "Unlike #4.");
  await world.run();

  expect(world.roles(5)).toEqual(["plan", "implement", "review"]);
  for (const { prompt } of world.calls) {
    expect(prompt).toMatch(/Issue #2 \(open\).*Name the flag.*--dry-run.*Left out of #2.*1 comment/s);
    expect(prompt).toMatch(/Issue #4 \(closed, and not done\).*not quoted: #3\..*Not found in this repository: #77\./s);
  }
  expect(prompts()).not.toMatch(/deeper-words|hidden-words|outsider-words/);
});

test("references are bounded, keep the latest comments, and say what was cut", async () => {
  const world = await createWorld();
  const { forge } = await world.project();
  const others = Array.from({ length: 10 }, () => ({ title: "Long", body: "word ".repeat(10_000), labels: [] }));
  const numbers = await forge.createIssues(others);
  for (let count = 1; count <= 30; count++) await world.comment(`comment-${count} ${"word ".repeat(200)}`);
  await world.file("Add it", { body: numbers.map((number) => `#${number}`).join(" ") });
  await world.run();

  const prompt = world.prompt("plan", 11);
  expect(prompt.length).toBeLessThan(50_000);
  expect(prompt).toMatch(/46000 more characters left out.*comment-30 .*25 comments.*too many: #9, #10\./s);
  expect(prompt).not.toContain("comment-1 ");
});

test("agents get attachments as files that are gone afterwards, and what is past a limit is named", async () => {
  const world = await createWorld();
  const { forge } = await world.project();
  const huge = { name: "dump.bin", bytes: Buffer.alloc(MAX_ATTACHMENT_BYTES + 1) };
  const attachments = [file("../crash log.txt", "first"), file("../crash log.txt", "second"), huge];
  await forge.createIssues([{ title: "It crashes", body: "", labels: ["hydraflow-find"], attachments }]);
  await forge.createComment(
    1,
    "",
    Array.from({ length: 8 }, (_, index) => file(`shot-${index}.png`)),
  );
  let read = [];
  world.script.review = ({ attachments: given }) => {
    read = given.map(({ path }) => readFileSync(path, "utf8"));
  };
  await world.run();

  expect(read).toEqual(["first", "second", ...Array.from({ length: 7 }, (_, index) => `shot-${index}.png`)]);
  const [{ name, path }] = world.callsOf("triage")[0].attachments;
  expect([name, existsSync(path)]).toEqual(["../crash log.txt", false]);
  expect(world.prompt("triage")).toContain(`${name}: ${path}`);
  const leftOut = /dump\.bin.*10 MB.*shot-7\.png.*only the first 10/s;
  expect(world.prompt("implement")).toMatch(leftOut);
  expect((await world.show()).comments.find(({ body }) => body.includes("HydraFlow: merged"))?.body).toMatch(leftOut);
  expect(world.files()).toEqual(["README.md", "issue-1.txt"]);
});

test("files and references that the forge refuses are named, and the issue goes on", async () => {
  const refuse = () => Promise.reject(new LastingError("The token may not."));
  const world = await createWorld({
    forge: (real) => ({
      listAttachments: async () => [{ name: "crash.log", read: refuse }],
      readIssue: (number) => (number === 7 ? refuse() : real.readIssue(number)),
    }),
  });
  await world.file("It crashes", { body: "As in #7" });
  await world.run();

  expect(await world.stage()).toBe("merged");
  expect(world.prompt("plan")).toMatch(/crash\.log: The token may not\..*Could not be read: #7\./s);
});

const hang = () => new Promise<Uint8Array>(() => {});

test("files that hang share one deadline, are named, and hold up neither the others nor the issue", async () => {
  const asked: { at: number; signal?: AbortSignal }[] = [];
  const read = (signal?: AbortSignal) => {
    asked.push({ at: world.clock.now(), signal });
    return hang();
  };
  const files = [
    ...["a.log", "b.log"].map((name) => ({ name, read })),
    { name: "c.log", read: async () => Buffer.from("trace") },
  ];
  const world = await createWorld({ forge: () => ({ listAttachments: async () => files }) });
  await world.file();
  await world.run();

  expect(await world.stage()).toBe("merged");
  expect(world.prompt("triage")).toMatch(/a\.log: It did not arrive within 2 minutes.*b\.log: It did not arrive/s);
  expect(world.calls[0].attachments).toMatchObject([{ name: "c.log" }]);
  expect(asked[1].at - asked[0].at).toBeLessThan(DOWNLOAD_MS);
  expect(asked.every(({ signal }) => signal?.aborted)).toBe(true);
});

test("`/pause` ends the downloads, and no file is said to be left out for it", async () => {
  let asked = 0;
  const read = async () => {
    if (++asked > 1) return Buffer.from("trace");
    await world.comment("/pause");
    return hang();
  };
  const world = await createWorld({ forge: () => ({ listAttachments: async () => [{ name: "a.log", read }] }) });
  await world.file();
  const began = world.clock.now();
  await world.run();

  expect(world.clock.now() - began).toBeLessThan(DOWNLOAD_MS);
  expect([asked, world.calls]).toEqual([1, []]);
  expect(JSON.stringify((await world.show()).comments)).not.toContain("a.log");
  await world.comment("/resume");
  await world.run();
  expect(world.calls[0].attachments).toMatchObject([{ name: "a.log" }]);
});

test("each role gets the instructions for all, and then its own", async () => {
  const instructions = { all: "Write British English.", review: "Reject any new dependency." };
  const world = await createWorld({ settings: { instructions } });
  await world.file();
  await world.run();

  expect(world.calls.map(({ prompt }) => prompt.match(/British|Reject any/g)?.join())).toEqual([
    "British",
    "British",
    "British",
    "British,Reject any",
  ]);
});
