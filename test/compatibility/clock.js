// Loaded before the command, so that stored state is as old in every test run as on the day it was recorded.
const realNow = Date.now;
Date.now = () => Number(process.env.CLOCK_STOPPED_AT ?? realNow() + Number(process.env.CLOCK_OFFSET ?? 0));
