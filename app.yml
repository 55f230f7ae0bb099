# The GitHub App's manifest. Each permission says what needs it.
name: Questline
description: Label an issue, and get one pull request that cannot merge until security approves that commit.
public: false
# Sign-in to the board needs the App's callback URL to be the hub's address followed by /auth/callback.

default_permissions:
  actions: write # start and cancel the worker's jobs
  checks: write # live progress, and the gate
  contents: write # the ledger, commits, refs and quest branches
  issues: write # the status comment and replies
  merge_queues: read # put the gate on a merge queue's commits
  metadata: read # who has write access
  pull_requests: write # open the pull request and post the review
  statuses: read # CI that reports as commit statuses

default_events:
  - check_run
  - check_suite
  - issue_comment
  - issues
  - merge_group
  - pull_request
  - pull_request_review
  - push
  - status
  - workflow_run
