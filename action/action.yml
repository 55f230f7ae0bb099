name: Questline worker
description: Runs a quest's assignments in a sandbox, and reports to the Questline hub.
inputs:
  hub:
    description: The hub's URL.
    required: true
  attempt:
    description: The attempt id that the hub dispatched this job with.
    required: true
  token:
    description: A token that can read the repository. It never enters the sandbox.
    default: ${{ github.token }}
runs:
  using: node24
  main: index.js
