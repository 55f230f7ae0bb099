# yaml-language-server: $schema=../schemas/config.schema.json

setup: [npm ci]
verify:
  - npm run lint
  - npm run typecheck
  - npm test
  - { run: "npm run test:cli", paths: [cli, test/cli] }
toolchains:
  node: "24"

knowledge: |
  Read CONTRIBUTING.md and docs/architecture.md first. Each promise in docs/security.md has tests named after it.

# What keeps the promises, and what is released, waits for a maintainer.
protected_paths:
  - action/sandbox/**
  - app/write/gate*.ts
  - core/gate.ts
  - cli/workflow/**
  - scripts/tag-action.sh
  - .github/actions/**
  - .ci/**
  - test/fixtures/ledger-*.json
