// Runs before the other tests: when a new version of a CLI drops a flag, this says which.
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { installPackage } from "../../action/install.ts";
import { ADAPTERS } from "../../agents/adapters/index.ts";
import { assignmentOf } from "./assignments.ts";
import { SYSTEM_PATH, temporaryDirectory } from "./worker-rig.ts";

test.each(ADAPTERS.filter((adapter) => adapter.package))(
  "$cli still documents every flag that it is given",
  async (adapter) => {
    const toolCache = process.env.RUNNER_TOOL_CACHE!;
    const { program } = await installPackage(adapter.package!, { toolCache, env: {}, log() {} });
    const home = temporaryDirectory();
    const assignment = assignmentOf("implement");
    const { argv } = adapter.buildInvocation({
      assignment,
      program,
      target: { cli: adapter.cli, model: "model" },
      logins: [{ protocol: adapter.protocols[0]!, url: "", key: "", env: {}, isAddOn: false }],
      prompt: "",
      tools: assignment.agent.tools,
      mcpServers: {},
      mcpUrl: "",
      state: join(home, "state"),
      resume: "session",
      tree: home,
      readable: [home],
      directories: { "acme/lib": home },
      acpClient: [],
    });
    const words = argv.slice(argv.indexOf(program) + 1);
    const commands = words.slice(
      0,
      words.findIndex((word) => word.startsWith("-")),
    );
    const env = { PATH: SYSTEM_PATH, HOME: home };
    const { all } = await execa(program, [...commands, "--help"], {
      cwd: home,
      env,
      extendEnv: false,
      all: true,
      stdin: "ignore",
    });
    const documented = new Set(all.match(/--[\w-]+/g));
    const flags = words.flatMap((word) => /^--[\w-]+/.exec(word)?.[0] ?? []);
    expect(flags.length).toBeGreaterThan(3);
    expect(flags.filter((flag) => !documented.has(flag))).toEqual([]);
  },
);
