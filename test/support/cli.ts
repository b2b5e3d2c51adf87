import { execFile } from "node:child_process";
import { WAYBILL } from "../harness/processes.js";

/** Runs the built command to its end. */
export function waybill(
  args: string[],
  { input = "", env = {}, cwd = undefined } = {},
): Promise<{ code; stdout; stderr }> {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, cwd, maxBuffer: 2 ** 26 };
    const child = execFile(process.execPath, [WAYBILL, ...args], options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    // A command may end before it has read its input.
    child.stdin.on("error", () => {}).end(input);
  });
}
