import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { MANIFEST_FILE } from "./assets.ts";

export interface Manifest {
  name: string;
  default_permissions: Record<string, "read" | "write">;
  default_events: string[];
}

/** app.yml: what the App needs. */
export function readManifest(): Manifest {
  return parse(readFileSync(MANIFEST_FILE, "utf8")) as Manifest;
}
