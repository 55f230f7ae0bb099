import {
  type ClientRequest,
  request as httpRequest,
  validateHeaderValue,
  type IncomingMessage,
  type RequestListener,
} from "node:http";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";
import { endToEnd, forward, refuse } from "./forward.ts";

export interface KeyProxyOptions {
  /** The provider's base URL, which may have a path prefix. */
  upstream: string;
  /** The header that carries the key, and its whole value, such as `Bearer KEY`. */
  header: string;
  value: string;
  /** Tested against the path that the client asks for, without the query or the upstream's prefix. */
  allowPaths: RegExp;
  /** Why a request with this JSON body may not pass, if that is so. With it, a body is read whole before it is sent. */
  objection?: (body: unknown) => string | undefined;
  /** Called just before a request is sent on. It observes the exchange, or says why there may be none. */
  admit?: (request: ModelRequest) => string | ((upstream: ClientRequest) => void);
}

export interface ModelRequest {
  method: string;
  path: string;
  bytes: number;
}

const CREDENTIALS = /^(authorization|(set-)?cookie|(x-(goog-)?)?api-key)$/;
/** No escapes, dot segments or empty segments, which the upstream might read as another path than we did. */
const PLAIN_PATH = /^(\/(?!\.+(\/|$))[\w.:@~-]+)*\/?$/;
/** TRACE is left out because it echoes the request, key included. */
const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]);
/** Twice what providers take. */
const MAX_BODY_BYTES = 64 * 2 ** 20;

/** Adds the model key to requests outside the sandbox, so that nothing inside ever holds it. */
export function createKeyProxy(options: KeyProxyOptions): RequestListener {
  const { upstream, header, value, allowPaths, objection, admit } = options;
  const base = URL.parse(upstream);
  if (!base || !/^https?:$/.test(base.protocol))
    throw new Error("The model's base URL must start with https:// or http://.");
  // A secret that was pasted often ends in a line break.
  const key = value.trim();
  try {
    validateHeaderValue(header, key);
  } catch {
    throw new Error("The model key holds a character that no HTTP header may. Save the secret again, on one line.");
  }
  const send = base.protocol === "https:" ? httpsRequest : httpRequest;
  const prefix = base.pathname.replace(/\/$/, "");

  return (request, response) => {
    const { method = "", url = "" } = request;
    const [path = ""] = url.split("?", 1);
    if (!METHODS.has(method) || !PLAIN_PATH.test(path) || path.search(allowPaths) === -1) {
      return refuse(response, 403, `Questline's key proxy does not forward ${method} ${path}.`);
    }
    const headers = { ...endToEnd(request.headers, CREDENTIALS), [header.toLowerCase()]: key };
    const pass = (body: Readable, bytes: number): void => {
      const observe = admit?.({ method, path, bytes });
      if (typeof observe === "string") return refuse(response, 403, refusal(observe));
      try {
        const sent = send(base, { method, path: prefix + url, headers });
        forward(body, response, sent, CREDENTIALS);
        observe?.(sent);
      } catch {
        refuse(response, 400, "Questline's key proxy cannot forward this request's URL or headers.");
      }
    };
    if (!objection) return pass(request, Number(request.headers["content-length"] ?? 0));
    readBody(request)
      .then((body) => {
        const reason = body.length > 0 && objection(JSON.parse(body.toString()));
        if (reason) refuse(response, 403, refusal(reason));
        else if (!response.destroyed) pass(Readable.from(body), body.length);
      })
      .catch(() => refuse(response, 400, `Questline's key proxy takes plain JSON of up to ${MAX_BODY_BYTES} bytes.`));
  };
}

function refusal(reason: string): string {
  return `Questline's key proxy refused this request: ${reason}.`;
}

async function readBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES) throw new RangeError("The body is too large.");
  return Buffer.concat(chunks);
}
