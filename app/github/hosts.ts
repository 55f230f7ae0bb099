export const GITHUB_API = "https://api.github.com";

/** github.com and GHE.com put the API on a subdomain; Enterprise Server puts it under a path. */
export function webUrl(apiUrl: string): string {
  const url = new URL(apiUrl);
  return url.pathname === "/" ? url.origin.replace("://api.", "://") : url.origin;
}

export function oidcIssuer(apiUrl: string): string {
  const { hostname, origin } = new URL(webUrl(apiUrl));
  if (hostname === "github.com") return "https://token.actions.githubusercontent.com";
  return hostname.endsWith(".ghe.com") ? `https://token.actions.${hostname}` : `${origin}/_services/token`;
}
