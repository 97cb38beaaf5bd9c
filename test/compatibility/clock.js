// Loaded before the command, so that stored state is as old in every test run as on the day it was recorded.
const { CLOCK_STOPPED_AT: stoppedAt, CLOCK_OFFSET: offset = 0 } = process.env;
const realNow = Date.now;
Date.now = () => (stoppedAt ? Number(stoppedAt) : realNow() + Number(offset));
