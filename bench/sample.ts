// A repository whose agents answer at once, so that all the time measured is Questline's.
import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";

export interface Shape {
  /** A chain: each task depends on the one before. */
  tasks: number;
  files: number;
  changedFiles: number;
}

export const AGENT_STARTED = "the agent has started";

export async function sampleRepository({ tasks, files, changedFiles }: Shape): Promise<string> {
  const dir = await mkdtemp(join(tmpdir(), "questline-bench-"));
  const plan = Array.from({ length: tasks }, (_, n) => ({
    id: `t${n}`,
    title: `Write part ${n}`,
    description: "Write it.",
    depends_on: n > 0 ? [`t${n - 1}`] : [],
  }));
  const agent = `echo ${AGENT_STARTED}
case $QUESTLINE_ASSIGNMENT in
  plan) questline-tool plan_submit '${JSON.stringify({ tasks: plan })}' ;;
  implement)
    mkdir $QUESTLINE_TASK
    for n in $(seq ${changedFiles}); do echo "part $n" > $QUESTLINE_TASK/$n.txt; done
    questline-tool task_complete '{"summary": "Wrote it."}' ;;
  *) questline-tool verdict_submit '{"verdict": "approve", "summary": "Looks right."}' ;;
esac
`;
  const contents = [
    ["agent.sh", agent],
    [".github/questline.yml", 'verify: [test -d t0]\ntargets: [{cli: command, argv: [sh, "{repo}/agent.sh"]}]\n'],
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
