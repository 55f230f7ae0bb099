// People at the board, as bare requests with a signed-in cookie.
import type { Story } from "../support/story.ts";
import { authorise, comeBack } from "./sign-in.ts";

/** Calls as the pages make them. With a body it is a POST. */
export function caller(url: string, own: Record<string, string> = {}) {
  return async (path: string, body?: object, more: Record<string, string> = {}) => {
    const headers = { origin: url, "x-questline": "1", ...own, ...more };
    const init = body ? { method: "POST", body: JSON.stringify(body) } : {};
    const response = await fetch(`${url}/api/${path}`, { headers, ...init });
    return { status: response.status, ...(await response.json()) };
  };
}

export async function signedIn(it: Story, login = "writer") {
  return caller(it.hub.url, { cookie: (await comeBack(await authorise(it.hub.url, login))).session! });
}

export const QUEST = "repositories/acme/app/quests/1";
export const TEAM = "repositories/acme/app/team";
