// Loaded ahead of `waybill serve`: after SIGUSR2, the process dies as its CRASH_AFTER-th query to PostgreSQL returns.
import pg from "pg";

const { query } = pg.Client.prototype;
let left = Number.POSITIVE_INFINITY;

process.on("SIGUSR2", () => {
  left = Number(process.env.CRASH_AFTER);
  console.log('{"msg":"armed"}');
});

pg.Client.prototype.query = async function (...args) {
  const result = await query.apply(this, args);
  if (--left === 0) process.kill(process.pid, "SIGKILL");
  return result;
};
