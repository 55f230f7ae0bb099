name: Questline
description: Runs a quest's assignments in a sandbox. Without a server, it also runs the hub.
inputs:
  job:
    description: '"work", or "hub" for the job that takes the place of a server.'
    default: work
  hub:
    description: The hub's URL. Without one, a worker leaves its results as artifacts for the hub job.
  attempt:
    description: The attempt id that the hub dispatched a worker with.
  token:
    description: The job's token. A worker's only reads, and never enters the sandbox.
    default: ${{ github.token }}
runs:
  using: node24
  main: index.js
