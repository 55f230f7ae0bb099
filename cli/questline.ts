#!/usr/bin/env node
// Checked before anything loads, because on an older Node the libraries fail with errors that explain nothing.
if (Number.parseInt(process.versions.node, 10) >= 22) {
  await import("./program.ts");
} else {
  console.error(
    `Questline needs Node 22 or newer, and this is ${process.version}. \`npx --package node@24 -- questline ARGS\` fetches one. In a checkout, \`npm run -s questline -- ARGS\` brings its own.`,
  );
  process.exitCode = 1;
}
