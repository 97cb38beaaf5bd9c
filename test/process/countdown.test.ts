import { expect, onTestFinished, test, vi } from "vitest";
import { startCountdown } from "../../src/process/countdown.ts";

function start(ms: number) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const expired = vi.fn();
  return { expired, countdown: startCountdown(ms, expired, () => Date.now()) };
}

test("time that the machine slept does not count", () => {
  const { expired } = start(60_000);
  vi.setSystemTime(Date.now() + 8 * 3_600_000);
  vi.advanceTimersByTime(59_000);
  expect(expired).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1000);
  expect(expired).toHaveBeenCalledOnce();
});

test("a restart gives the whole time again", () => {
  const { expired, countdown } = start(10_000);
  vi.advanceTimersByTime(9500);
  countdown.restart();
  vi.advanceTimersByTime(9999);
  expect(expired).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(expired).toHaveBeenCalledOnce();
});
