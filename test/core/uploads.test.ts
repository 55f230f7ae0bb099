import { expect, test } from "vitest";
import { isUpload } from "../../core/uploads.ts";

const ID = "0a1b2c3d-0000-4000-8000-123456789abc";

test.each([
  ["github.com", `https://github.com/user-attachments/assets/${ID}`, true],
  ["github.com", "https://github.com/user-attachments/files/12/run.log", true],
  ["github.com", `https://github.com/acme/app/assets/7/${ID}`, true],
  ["github.com", "https://github.com/acme/app/files/12/run.log", true],
  ["github.com", `https://private-user-images.githubusercontent.com/7/8-${ID}.png?jwt=x`, true],
  ["github.com", `https://github-production-user-asset-6210df.s3.amazonaws.com/7/8-${ID}.png`, true],
  ["github.com", "https://github-production-user-asset-000000.s3.amazonaws.com/7/a.png", false],
  ["github.com", "https://raw.githubusercontent.com/acme/app/main/a.png", false],
  ["github.com", "https://camo.githubusercontent.com/abc/def", false],
  ["github.com", "https://github.com/user-attachments/files/12/../../../acme/app/raw/main/a.log", false],
  ["github.com", "https://github.com/login?return_to=/user-attachments/files/12/run.log", false],
  ["github.com", "http://github.com/user-attachments/files/12/run.log", false],
  ["github.com", "https://github.com:8443/user-attachments/files/12/run.log", false],
  ["github.com", "https://github.com@example.com/user-attachments/files/12/run.log", false],
  ["github.com", "https://github.com.example.com/user-attachments/files/12/run.log", false],
  ["github.com", "not an address", false],
  ["acme.ghe.com", `https://acme.ghe.com/user-attachments/assets/${ID}`, true],
  ["acme.ghe.com", "https://objects-origin.acme.ghe.com/a", true],
  ["acme.ghe.com", `https://other.ghe.com/user-attachments/assets/${ID}`, false],
  ["git.example.com", `https://git.example.com/storage/user/7/files/${ID}`, true],
  ["git.example.com", `https://media.git.example.com/user/7/files/${ID}`, true],
  ["git.example.com", "https://pages.git.example.com/acme/a.png", false],
  ["git.example.com", "https://user-images.githubusercontent.com/7/a.png", false],
])("on %s, %s is an upload: %s", (host, url, expected) => {
  expect(isUpload(url, `https://${host}/acme/app`)).toBe(expected);
});
