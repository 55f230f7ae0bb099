// Calls to the server, and hooks that keep a page up to date.
import { useEffect, useRef, useState } from "preact/hooks";

const KEY = "questline-key";
export const SIGNED_OUT = "questline-signed-out";
const SOON_MS = 1500;
const LATEST_MS = 15_000;

export class Failure extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** `questline board --web` puts its key in the link. */
export function takeKey(): boolean {
  const key = /^#key=([\w-]+)$/.exec(location.hash)?.[1];
  if (!key) return false;
  localStorage.setItem(KEY, key);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

async function send(path: string, headers: Record<string, string>, init: RequestInit = {}): Promise<Response> {
  const own = { "x-questline": localStorage.getItem(KEY) ?? "1", ...headers };
  const response = await fetch(path, { ...init, headers: own }).catch(() => {
    throw new Failure(0, "The board's server cannot be reached. Check your connection, and that it is running.");
  });
  if (response.ok || response.status === 304) return response;
  if (response.status === 401 && path !== "api/session") dispatchEvent(new Event(SIGNED_OUT));
  const { message } = (await response.json().catch(() => ({}))) as { message?: string };
  throw new Failure(response.status, message ?? `The server answered ${response.status}. Try again in a moment.`);
}

export async function get<Data>(path: string): Promise<Data> {
  return (await (await send(path, {})).json()) as Data;
}

export async function post<Data>(path: string, body: object = {}): Promise<Data> {
  const init = { method: "POST", body: JSON.stringify(body) };
  return (await (await send(path, { "content-type": "application/json" }, init)).json()) as Data;
}

export interface Live<Data> {
  data?: Data;
  failure?: Failure;
  /** Looks now, and often for a while. */
  hurry: () => void;
}

/** Each look costs the viewer a request to GitHub, so they slow down while nothing changes, and stop in a hidden tab. */
export function useLive<Data>(path: string): Live<Data> {
  const [state, setState] = useState<{ path: string; data?: Data; failure?: Failure }>({ path });
  const hurry = useRef(() => {});
  useEffect(() => {
    const loop = { timer: 0, turn: 0, wait: SOON_MS, tag: "", data: undefined as Data | undefined };
    const look = async (): Promise<void> => {
      clearTimeout(loop.timer);
      const turn = ++loop.turn;
      if (document.hidden && loop.data) return;
      const began = performance.now();
      const next = { ...loop, wait: Math.min(loop.wait * 1.15, LATEST_MS), failure: undefined as Failure | undefined };
      try {
        const response = await send(path, loop.tag ? { "if-none-match": loop.tag } : {});
        const tag = response.headers.get("etag") ?? "";
        if (response.ok) Object.assign(next, { data: (await response.json()) as Data, tag, wait: SOON_MS });
      } catch (error) {
        next.failure = error as Failure;
        // What may no longer be seen does not stay on the screen.
        if ([401, 403, 404].includes(next.failure.status)) Object.assign(next, { data: undefined, tag: "" });
      }
      if (turn !== loop.turn) return;
      const { data, tag, wait, failure } = next;
      const timer = window.setTimeout(() => void look(), Math.max(wait, 3 * (performance.now() - began)));
      Object.assign(loop, { data, tag, wait, timer });
      setState({ path, data, failure });
    };
    const now = (): void => {
      loop.wait = SOON_MS / 3;
      void look();
    };
    hurry.current = now;
    document.addEventListener("visibilitychange", now);
    void look();
    return () => {
      loop.turn++;
      clearTimeout(loop.timer);
      document.removeEventListener("visibilitychange", now);
    };
  }, [path]);
  return { ...(state.path === path && state), hurry: () => hurry.current() };
}

export interface Sender<Answer> {
  isBusy: boolean;
  answer?: Answer;
  failure?: Failure;
  send: (body?: object) => Promise<boolean>;
}

export function useSender<Answer>(path: string): Sender<Answer> {
  const [state, setState] = useState<Omit<Sender<Answer>, "send">>({ isBusy: false });
  const submit = async (body?: object): Promise<boolean> => {
    setState({ isBusy: true });
    try {
      setState({ isBusy: false, answer: await post<Answer>(path, body) });
      return true;
    } catch (error) {
      setState({ isBusy: false, failure: error as Failure });
      return false;
    }
  };
  return { ...state, send: submit };
}
