import type { ClientRequest, IncomingHttpHeaders, ServerResponse } from "node:http";
import { pipeline, type Readable } from "node:stream";

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|host)$/;

/** The headers that may cross a proxy. */
export function endToEnd(headers: IncomingHttpHeaders, drop?: RegExp): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name) && !drop?.test(name)));
}

export function refuse(response: ServerResponse, status: number, message: string): void {
  response.writeHead(status, { "content-type": "text/plain" }).end(`${message}\n`);
}

/** Streams a request to `upstream` and its answer back. When either side goes away, so does the other. */
export function forward(request: Readable, response: ServerResponse, upstream: ClientRequest, drop?: RegExp): void {
  upstream.on("response", (answer) => {
    try {
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers, drop)).flushHeaders();
      pipeline(answer, response, () => {});
    } catch {
      // Node reads some answers that it refuses to write, such as a status below 100.
      response.destroy();
    }
  });
  upstream.on("error", (error: NodeJS.ErrnoException) => {
    if (response.headersSent) response.destroy();
    // Only the code: an error's message can quote the request.
    else refuse(response, 502, `Questline could not reach ${upstream.host} (${error.code ?? "no answer"}).`);
  });
  response.on("close", () => upstream.destroy());
  request.pipe(upstream);
}
