// The address bar is the pages' only state, so that every view can be linked to.
import { useEffect, useState } from "preact/hooks";

const MOVED = "popstate";

export interface Address {
  /** Below the board's own address. */
  path: string;
  query: URLSearchParams;
}

function current(): Address {
  const path = location.pathname.slice(new URL(document.baseURI).pathname.length).replace(/\/$/, "");
  return { path, query: new URLSearchParams(location.search) };
}

export function go(href: string): void {
  history.pushState(null, "", href);
  dispatchEvent(new Event(MOVED));
}

export function link(path: string, query: Record<string, string | null | undefined> = {}): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([key, value]) => (value ? [[key, value]] : [])));
  return `./${path}${search.size > 0 ? `?${search.toString()}` : ""}`;
}

export function changed(query: Record<string, string>): string {
  const now = current();
  return link(now.path, { ...Object.fromEntries(now.query), ...query });
}

export function questLink(repository: string, number: number): string {
  return link(`quests/${repository}/${number}`);
}

export function useAddress(): Address {
  const [address, setAddress] = useState(current);
  useEffect(() => {
    addEventListener(MOVED, () => setAddress(current()));
    addEventListener("click", (event) => {
      const href = (event.target as Element).closest("a[href^='./']")?.getAttribute("href");
      if (!href || event.button !== 0 || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      go(href);
      scrollTo(0, 0);
      // As a new page would, for keyboards and screen readers.
      document.querySelector("main")?.focus({ preventScroll: true });
    });
  }, []);
  return address;
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · Questline`), [title]);
}
