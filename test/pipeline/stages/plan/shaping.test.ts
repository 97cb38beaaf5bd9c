import { expect, test } from "vitest";
import { createWorld } from "../../../support/in-process/world.ts";
import { OPTIONS, Raw, type Script } from "../../../support/scripted-agent.ts";

const UP_TO_QUESTION = ["triage", "discover", "discover_check", "shape", "shape_check"];
const BUILD = ["plan", "implement", "review"];

/** An issue whose brief calls for a choice, run as far as it goes. */
async function asked(script: Script = {}, settings: object = {}) {
  const discover = { opportunities: ["Download", "Email"], needs_human_choice: true };
  const world = await createWorld({ script: { triage: { clarity_score: 2 }, discover, ...script }, settings });
  await world.file("Let people get their data");
  await world.run();
  return world;
}

test("a plain choice costs no agent run and no second discovery, also after a restart", async () => {
  const world = await asked();
  await world.run();
  expect(world.roles()).toEqual(UP_TO_QUESTION);
  expect(await world.status()).toMatchObject({ labels: ["hydraflow-hitl"], waiting: { for: "choice" } });
  expect(await world.lastComment()).toMatch(/@operator[\s\S]*A\. CSV download[\s\S]*C\. Public REST API/);
  expect(await world.inbox()).toMatchObject([{ number: 1, for: "choice", answered: false }]);

  await world.comment("Let's go with C");
  await world.run();
  expect(world.roles()).toEqual([...UP_TO_QUESTION, ...BUILD]);
  for (const role of BUILD) expect(world.prompt(role)).toContain("Token-guarded endpoints.");
  expect((await world.show()).comments).toHaveLength(3);
  const { gate, story } = await world.explain();
  expect(gate).toMatchObject([{ discover: true, shape: true }]);
  expect(JSON.stringify(story)).toMatch(/Asked: How should people[\s\S]*operator chose C/);
});

test("of a reply that quotes the whole question, only the new text counts", async () => {
  const world = await asked();
  await world.comment(`${(await world.lastComment())?.replace(/^/gm, "> ")}\n\nA`);
  await world.run();

  expect(world.roles()).toEqual([...UP_TO_QUESTION, ...BUILD]);
  expect(world.prompt("implement")).toContain("A button that exports the table.");
});

test("any other reply goes to the agent with the whole conversation, which may follow up", async () => {
  const world = await asked({
    shape: [{}, { question: "How often?" }, { outcome: "settled", direction: "Mail it monthly." }],
  });
  await world.comment("not A");
  await world.run();
  expect(await world.lastComment()).toContain("How often?");
  await world.comment("B, but monthly");
  await world.run();

  expect(world.roles()).toEqual([...UP_TO_QUESTION, "shape", "shape_check", "shape", ...BUILD]);
  expect(world.prompt("shape")).toMatch(/not A[\s\S]*B, but monthly/);
  expect(world.prompt("review")).toContain("Mail it monthly.");
});

test("a choice that is taken back at once is not read as that choice", async () => {
  const world = await asked({ shape: [{}, { outcome: "settled", direction: "The API." }] });
  await world.comment("A");
  await world.comment("Sorry, I meant the last one");
  await world.run();

  expect(world.callsOf("shape")).toHaveLength(2);
  expect(world.prompt("plan")).not.toContain("A button that exports the table.");
});

test("a comment from before the question is not its answer, and an option that does not exist gets one reply", async () => {
  let say = async (_body: string) => 0;
  const discover = { opportunities: ["Download", "Email"], needs_human_choice: true };
  const world = await createWorld({
    script: { triage: { clarity_score: 2 }, discover, shape_check: async () => void (await say("A")) },
  });
  say = world.comment;
  await world.file();
  await world.run();
  await world.comment("/choose Z");
  await world.run();
  await world.run();

  expect(await world.stage()).toBe("hitl");
  expect((await world.show()).comments.filter(({ body }) => body.includes("not one of the options"))).toHaveLength(1);
});

test("a question is reworded until its form and substance pass", async () => {
  const world = await asked({
    shape: [{ options: OPTIONS.slice(0, 1), recommended: 0 }, {}],
    shape_check: [{ passed: false, findings: ["A and C are the same."] }, {}],
  });

  expect(world.roles().slice(3)).toEqual(["shape", "shape", "shape_check", "shape", "shape_check"]);
  expect(world.prompt("shape")).toContain("A and C are the same.");
  expect(await world.stage()).toBe("hitl");
});

test("after the last question allowed, planning goes on and says so", async () => {
  const world = await asked({}, { max_shape_turns: 1 });
  await world.comment("Hard to say");
  await world.run();

  const { stage, comments } = await world.show();
  expect(stage).toBe("merged");
  expect(comments[0]?.body).toMatch(/max_shape_turns[\s\S]*Scheduled email report/);
});

test("with no answer in time, the recommended option is taken", async () => {
  const world = await asked({}, { shape_timeout_minutes: 0.02 });

  expect(world.roles()).toEqual([...UP_TO_QUESTION, ...BUILD]);
  expect((await world.show()).comments[0]?.body).toMatch(/nobody answered[\s\S]*Scheduled email report/);
});

test("an answer stands when the label is moved back as well", async () => {
  const world = await asked();
  await world.comment("C");
  await world.edit({ removeLabels: ["hydraflow-hitl"] });
  await world.edit({ addLabels: ["hydraflow-plan"] });
  await world.run();

  expect(world.prompt("implement")).toContain("Token-guarded endpoints.");
});

test("a paused question does not time out, and a directive below a quote is no answer", async () => {
  const world = await createWorld({
    script: { triage: { clarity_score: 2 }, discover: { opportunities: ["a", "b"], needs_human_choice: true } },
    settings: { shape_timeout_minutes: 5 },
  });
  await world.file();
  await world.run();
  expect(await world.stage()).toBe("hitl");
  const run = world.start();
  await world.comment("> How should people get their data?\n\n/pause");
  await world.wait(1000);
  world.clock.advance(10 * 60_000);
  await world.wait(1000);
  await run.stop();
  await world.run();

  expect(world.roles()).toEqual(UP_TO_QUESTION);
});

test("shaping that fails does not block planning", async () => {
  const world = await asked({ shape: new Raw("", 1) }, { max_shape_attempts: 1 });

  expect(await world.stage()).toBe("merged");
  expect(await world.lastComment()).toContain("shaping failed");
});

test("a route-back's discovery is told the direction, and the question is not asked again", async () => {
  const world = await asked({ review: [{ verdict: "replan" }, {}] });
  await world.comment("/choose a");
  await world.run();

  expect(world.prompt("discover")).toContain("A button that exports the table.");
  expect(await world.stage()).toBe("merged");
});
