// Stories commit a pointer to the built Action in place of its files. The same bundle runs, but git need not copy it for
// every job and work tree, and from a fixed path Node can keep it compiled. The command's tests commit the real files.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ACTION_DIR } from "../../cli/assets.ts";
import { ACTION_PATH } from "../../core/names.ts";

export const COMPILE_CACHE = join(import.meta.dirname, "../../node_modules/.cache/compiled");

export const LINKED_ACTION = {
  [`${ACTION_PATH}/action.yml`]: readFileSync(join(ACTION_DIR, "action.yml")),
  [`${ACTION_PATH}/package.json`]: '{ "type": "commonjs" }\n',
  [`${ACTION_PATH}/index.js`]: `require("node:module").enableCompileCache(${JSON.stringify(COMPILE_CACHE)});
import(${JSON.stringify(pathToFileURL(join(ACTION_DIR, "index.js")).href)});
`,
};
