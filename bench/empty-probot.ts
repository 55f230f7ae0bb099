// The floor for webhook intake: Probot's own middleware, with a handler that does nothing.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createNodeMiddleware, createProbot } from "probot";

const middleware = await createNodeMiddleware((app) => app.on("issue_comment.created", () => undefined), {
  probot: createProbot(),
});
const server = createServer((request, response) => void middleware(request, response)).listen(0, "127.0.0.1", () => {
  console.log(`listening on 127.0.0.1:${(server.address() as AddressInfo).port}`);
});
