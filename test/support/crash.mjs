// Loaded ahead of `waybill serve`: after SIGUSR2, the process dies as its CRASH_AFTER-th query to PostgreSQL returns.
import pg from "pg";
import { onSignalInParts } from "./parts-signal.mjs";

const { query } = pg.Client.prototype;
let left = Number.POSITIVE_INFINITY;

onSignalInParts(() => {
  left = Number(process.env.CRASH_AFTER);
});

pg.Client.prototype.query = async function (...args) {
  const result = await query.apply(this, args);
  if (--left === 0) process.kill(process.pid, "SIGKILL");
  return result;
};
