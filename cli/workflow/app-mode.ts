// The workflow for a hub that runs on a server.
import { inline, type WorkflowOptions, workJob } from "./work-job.ts";

export function appWorkflow(options: WorkflowOptions): string {
  const job = workJob(options, {
    permissions: ["contents: read # fetch the code", "id-token: write # prove to the hub which run this is"],
    inputs: [`hub: ${inline(options.hubUrl ?? "")}`, "attempt: ${{ inputs.attempt }}"],
  });
  return `name: Questline
run-name: Questline \${{ inputs.attempt }} # the hub finds its runs by the end of this name

on:
  workflow_dispatch:
    inputs:
      attempt:
        description: Set by the hub
        required: true
        type: string

permissions: {}

jobs:
${job}`;
}
