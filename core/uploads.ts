// Where GitHub keeps the files that people attach. An upload never changes, unlike a branch's raw file or a proxied image.

const ON_THE_SITE =
  /^\/(?:user-attachments|[\w-]+\/[\w.-]+)\/(?:assets|files)\/[\da-f][^?]*$|^\/storage\/user\/\d+\/files\//;
/** By their whole names, since anyone can make a bucket with a name like these. */
const GITHUB_STORES = [
  "user-images.githubusercontent.com",
  "private-user-images.githubusercontent.com",
  "objects.githubusercontent.com",
  "github-production-user-asset-6210df.s3.amazonaws.com",
  "github-production-repository-file-5c1aeb.s3.amazonaws.com",
];
const ENTERPRISE_STORES = ["media", "objects", "objects-origin"];

/** `site` is any address of this GitHub's web pages. It holds for each redirect too, so a sign-in page is no upload. */
export function isUpload(address: string, site: string): boolean {
  const url = URL.parse(address);
  const { origin, protocol, host, hostname } = new URL(site);
  if (url?.protocol !== protocol || url.username || url.password) return false;
  if (url.origin === origin) return ON_THE_SITE.test(url.pathname);
  const isHosted = hostname === "github.com" || hostname.endsWith(".ghe.com");
  const own = hostname === "github.com" ? [] : ENTERPRISE_STORES.map((name) => `${name}.${host}`);
  return [...own, ...(isHosted ? GITHUB_STORES : [])].includes(url.host);
}

/** An image's or video's id, which its signed address has too. Other files have none, and cannot be signed. */
export function assetId(address: string): string | undefined {
  return /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:\.\w+)?$/.exec(URL.parse(address)?.pathname ?? "")?.[1];
}
