// The workflow for a hub that runs as a job of its own.
import { UserError } from "../user-error.ts";
import type { WorkflowOptions } from "./work-job.ts";

export function actionsWorkflow(_options: WorkflowOptions): string {
  throw new UserError("This version has only `app` mode. Pass --hub with your hub's address.");
}
