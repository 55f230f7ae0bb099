// The workflow for a hub that runs as a job of its own. Its conditions keep other events from starting a runner.
import { DEFAULT_CONFIG } from "../../core/config.ts";
import { needsYouLabel, WORKFLOW_FILE, WORKFLOW_PATH } from "../../core/names.ts";
import { actionSteps, indented, type WorkflowOptions, workJob } from "./work-job.ts";

/** The environment that holds an App's id and key, and their names. */
export const APP_ENVIRONMENT = "questline";
export const APP_SECRETS = ["QUESTLINE_APP_ID", "QUESTLINE_APP_PRIVATE_KEY"];
const SCOPES = ["contents", "issues", "pull-requests", "checks", "statuses"];

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const granting = (level: string, scopes: string[]): string =>
  `{ ${scopes.map((scope) => `${scope}: ${level}`).join(", ")} }`;

export function actionsWorkflow(options: WorkflowOptions): string {
  const { label = DEFAULT_CONFIG.label, withApp = false } = options;
  const [quest, given, asking] = [label, `${label}:`, needsYouLabel(label)].map(literal);
  const work = workJob(options, {
    head: ["name: questline/work", "if: inputs.attempt"],
    permissions: SCOPES.map((scope) => `${scope}: read`),
    inputs: ["attempt: ${{ inputs.attempt }}"],
  });
  const env = withApp ? APP_SECRETS.map((name) => `${name}: \${{ secrets.${name} }}`) : [];
  const hub = [
    `permissions: ${withApp ? granting("read", ["contents"]) : granting("write", ["actions", ...SCOPES])}`,
    ...(withApp ? [`environment: { name: ${APP_ENVIRONMENT}, deployment: false }`] : []),
    "steps:",
    ...indented(actionSteps(options, { inputs: ["job: hub"], env })),
  ];
  return `name: Questline
run-name: Questline \${{ inputs.attempt }} # the hub finds its runs by the end of this name

on: # zizmor: ignore[dangerous-triggers] no job runs a pull request's code, or reads its artifacts
  workflow_dispatch:
    inputs:
      attempt: { description: Set by the hub, type: string }
      sweep: { description: Look at every open pull request too, type: boolean }
  issues: { types: [labeled, unlabeled, closed, reopened] }
  issue_comment: { types: [created, edited] }
  pull_request: { types: [opened, synchronize, reopened, closed, ready_for_review, edited] }
  pull_request_review: { types: [submitted, dismissed] }
  merge_group:
  workflow_run: { workflows: ["**"], branches: [quest/*], types: [completed] }
  check_run: { types: [completed${withApp ? ", requested_action, rerequested" : ""}] }
  status:
  push: { branches: ["**"], paths: [.github/questline.yml, .github/questline/**, ${WORKFLOW_PATH}] }

permissions: {}

jobs:
${work}
  hub: # replays what the worker left, and writes to GitHub; runs none of your code
    name: questline/hub
    needs: work
    if: >-
      always() && (github.event_name == 'workflow_dispatch'
      || github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
      || github.event_name == 'workflow_run' && github.event.workflow_run.path != '${WORKFLOW_PATH}'
      || github.event_name == 'status' && github.event.state != 'pending' && contains(toJSON(github.event.branches.*.name), '"quest/')
      || github.event_name == 'check_run' && (github.event.action != 'completed'
      || startsWith(github.event.check_run.check_suite.head_branch, 'quest/') && !startsWith(github.event.check_run.name, 'questline/'))
      || github.event.sender.type == 'User' && (github.event_name == 'issues'
      && (github.event.label.name == ${quest} || contains(github.event.issue.labels.*.name, ${quest})
      || contains(github.event.label.name, ${given}) || contains(join(github.event.issue.labels.*.name), ${given})
      || !github.event.label && github.event.issue.user.type == 'Bot')
      || contains(github.event.comment.body, '/quest') || contains(github.event.comment.body, '>')
      && (contains(github.event.issue.labels.*.name, ${asking}) || github.event.issue.user.type == 'Bot')))
    concurrency: questline-hub # a job that this drops is made good by the next
    runs-on: ubuntu-slim
${indented(hub, 4).join("\n")}

  wake: # these events run a pull request's own copy of this file, so this job has no secret
    name: questline/wake
    if: >-
      github.event_name == 'merge_group' || github.event.pull_request.head.repo.id == github.event.repository.id
      && (github.event.action != 'edited' || github.event.changes.base)
      && (startsWith(github.event.pull_request.head.ref, 'quest/') && (github.event.sender.type == 'User' || github.event.action == 'closed')
      || !startsWith(github.event.pull_request.head.ref, 'quest/') && github.event_name == 'pull_request')
${dispatching("github.event.repository.default_branch", "this is the pull request that installs Questline")}`;
}

export const CLOCK_WORKFLOW = `# Wakes the hub for a lost event, a reminder and the end of a rate limit. This is a file of its own because GitHub
# disables a whole workflow that has a schedule, once a public repository has been idle for 60 days.
name: Questline clock

on:
  schedule: [{ cron: "17 */6 * * *" }]

permissions: {}

jobs:
  clock:
    name: questline/clock
${dispatching("github.ref_name", "Questline is disabled or gone", { sweep: "true" })}`;

/** The rest of a job that only starts a hub job. `absence` says why there may be none to start. */
function dispatching(branch: string, absence: string, inputs?: Record<string, string>): string {
  const more = inputs ? `, "inputs": ${JSON.stringify(inputs)}` : "";
  return `    runs-on: ubuntu-slim
    permissions: { actions: write }
    steps:
      - run: >- # 404 or 422: ${absence}
          answer=$(curl -sS --retry 3 --write-out '%{http_code}' --header "Authorization: Bearer $TOKEN" --data ${JSON.stringify(`{"ref": $BRANCH${more}}`)}
          "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/workflows/${WORKFLOW_FILE}/dispatches"); echo "$answer"; [[ $answer =~ (20.|404|422)$ ]]
        env:
          TOKEN: \${{ github.token }}
          BRANCH: \${{ toJSON(${branch}) }}
`;
}
