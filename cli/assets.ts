// Files that ship beside the code. The build keeps this module two folders below the package's root.
import { join } from "node:path";

const isBuilt = import.meta.filename.endsWith(".js");
const root = join(import.meta.dirname, isBuilt ? "../.." : "..");

export const MANIFEST_FILE = join(root, "app.yml");
export const ACTION_DIR = join(root, "dist/action");
export const SAMPLE_DIR = join(root, "dist/sample");
