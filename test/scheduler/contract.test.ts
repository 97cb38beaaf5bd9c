import { describe } from "vitest";
import { systemClock } from "../../src/app/wiring/clock.ts";
import { InProcessScheduler } from "../../src/scheduler/in-process.ts";
import { schedulerContract } from "./contract.ts";

describe("in process", () => schedulerContract(async (limits) => new InProcessScheduler(systemClock, limits)));
