// Runs the built Action for one job after another. Its entry is evaluated anew each time, while the libraries in its
// other chunks stay loaded and compiled, which is most of what a short job costs.
import { setTimeout as sleep } from "node:timers/promises";
import v8 from "node:v8";

export interface Order {
  entry: string;
  cwd: string;
  env: Record<string, string>;
  /** Printed after the job's last line. */
  done: string;
}

const exit = process.exit.bind(process);

// The Action trades time for memory, which only a flood of output repays.
v8.setFlagsFromString = () => {};
process.on("disconnect", () => exit());
process.on("message", ({ entry, cwd, env, done }: Order) => {
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.exit = (code = process.exitCode) => (code ? exit(code) : (void rest(done) as never));
  void import(`${entry}?${done}`);
});

/** What a real exit would cut off must end before the next job starts. */
async function rest(done: string) {
  for (const signal of ["SIGINT", "SIGTERM"]) process.removeAllListeners(signal);
  for (let waited = 0; process.getActiveResourcesInfo().some((kind) => /^(Process|FSReq)/.test(kind)); waited++) {
    if (waited > 100) exit();
    await sleep(2);
  }
  console.log(done);
}
