import { request as httpRequest, validateHeaderValue, type RequestListener } from "node:http";
import { request as httpsRequest } from "node:https";
import { endToEnd, forward, refuse } from "./forward.ts";

export interface KeyProxyOptions {
  /** The provider's base URL, which may have a path prefix. */
  upstream: string;
  /** The header that carries the key, and its whole value, such as `Bearer KEY`. */
  header: string;
  value: string;
  /** Tested against the path that the client asks for, without the query or the upstream's prefix. */
  allowPaths: RegExp;
}

const CREDENTIALS = /^(authorization|(set-)?cookie|(x-(goog-)?)?api-key)$/;
/** No escapes, dot segments or empty segments, which the upstream might read as another path than we did. */
const PLAIN_PATH = /^(\/(?!\.+(\/|$))[\w.:@~-]+)*\/?$/;
/** TRACE is left out because it echoes the request, key included. */
const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]);

/** Adds the model key to requests outside the sandbox, so that nothing inside ever holds it. */
export function createKeyProxy({ upstream, header, value, allowPaths }: KeyProxyOptions): RequestListener {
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
    try {
      forward(request, response, send(base, { method, path: prefix + url, headers }), CREDENTIALS);
    } catch {
      refuse(response, 400, "Questline's key proxy cannot forward this request's URL or headers.");
    }
  };
}
