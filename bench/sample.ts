// A repository whose agents answer at once, or after a set sleep, so that all other time measured is Questline's.
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";

export interface Shape {
  /** For each task, the earlier tasks that it depends on. */
  graph: number[][];
  slots: number;
  taskSeconds: number;
  files: number;
  changedFiles: number;
  /** Shell commands that each task begins with. */
  prelude: string;
  /** The config's. What it puts in `node_modules` is ignored. */
  setup: string[];
  verify: string[];
  /** More files, by path. */
  more: Record<string, string>;
}

export const AGENT_STARTED = "the agent has started";
/** The last line of each agent and of `verify`. */
export const ENDED = "that has ended";

export function chain(tasks: number): number[][] {
  return Array.from({ length: tasks }, (_, n) => (n > 0 ? [n - 1] : []));
}

export async function withSample<Result>(
  shape: Partial<Shape>,
  use: (dir: string) => Promise<Result>,
): Promise<Result> {
  const dir = await sampleRepository(shape);
  try {
    return await use(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

async function sampleRepository(shape: Partial<Shape>): Promise<string> {
  const { graph = chain(1), slots = 4, taskSeconds = 0, files = 50, changedFiles = 2, prelude = "" } = shape;
  const dir = await mkdtemp(join(tmpdir(), "questline-bench-"));
  const plan = graph.map((earlier, n) => ({
    id: `t${n}`,
    title: `Write part ${n}`,
    description: "Write it.",
    depends_on: earlier.map((other) => `t${other}`),
  }));
  const agent = `echo ${AGENT_STARTED}
case $QUESTLINE_ASSIGNMENT in
  plan) questline-tool plan_submit '${JSON.stringify({ tasks: plan })}' ;;
  implement)
    ${taskSeconds > 0 ? `sleep ${taskSeconds}` : ""}
    ${prelude}
    mkdir -p parts/$QUESTLINE_TASK
    for n in $(seq ${changedFiles}); do echo "part $n" > parts/$QUESTLINE_TASK/$n.txt; done
    questline-tool task_complete '{"summary": "Wrote it."}' ;;
  *)
    echo "files shown: $(grep -c '^diff --git')"
    questline-tool verdict_submit '{"verdict": "approve", "summary": "Looks right."}' ;;
esac
echo ${ENDED}
`;
  const targets = [{ cli: "command", argv: ["sh", "{repo}/agent.sh"] }];
  const verify = (shape.verify ?? ["test -d parts"]).map((command) => `${command}; echo ${ENDED}`);
  const config = { setup: shape.setup, verify, targets, approve_plan: "never", max_parallel: slots };
  const contents = [
    ["agent.sh", agent],
    [".gitignore", "node_modules\n"],
    ...Object.entries(shape.more ?? {}),
    [".github/questline.yml", JSON.stringify(config)],
    ...Array.from({ length: files }, (_, n) => [`src/${n % 200}/${n}.js`, `export const value = ${n};\n`.repeat(40)]),
  ];
  for (const [path = "", content = ""] of contents) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), content);
  }
  const git = execa({ cwd: dir, env: { GIT_CONFIG_GLOBAL: "/dev/null" } });
  await git`git init --initial-branch main`;
  await git`git add --all`;
  await git`git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit --quiet --message Start`;
  await git`git gc --quiet`;
  return dir;
}
