// The floor for webhook intake: Probot's own middleware, with a handler that does nothing.
import { createServer } from "node:http";
import { createNodeMiddleware, createProbot } from "probot";

const middleware = await createNodeMiddleware((app) => app.on("issue_comment.created", () => undefined), {
  probot: createProbot({ overrides: { logLevel: "warn" } }),
});
const server = createServer((request, response) => void middleware(request, response)).listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify(server.address()));
});
