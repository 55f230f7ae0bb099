// The steps of a sign-in through the stand-in, with no browser.
const cookiesOf = (response: Response) => response.headers.getSetCookie().map((line) => line.split(";")[0]!);

/** Up to the moment when GitHub sends the person back. */
export async function authorise(hubUrl: string, login: string, next = "/") {
  const begun = await fetch(`${hubUrl}/auth/sign-in?next=${encodeURIComponent(next)}`, { redirect: "manual" });
  const form = { method: "POST", body: new URLSearchParams({ login }), redirect: "manual" } as const;
  const callback = (await fetch(begun.headers.get("location")!, form)).headers.get("location")!;
  return { callback, cookie: cookiesOf(begun).join("; ") };
}

export async function comeBack({ callback, cookie }: { callback: string; cookie: string }) {
  const response = await fetch(callback, { headers: { cookie }, redirect: "manual" });
  const session = cookiesOf(response).find((each) => each.startsWith("questline-session="));
  return { session, to: response.headers.get("location"), setCookie: response.headers.getSetCookie() };
}
