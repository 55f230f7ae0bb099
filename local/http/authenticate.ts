import { generateKeyPair, type KeyObject } from "node:crypto";
import { promisify } from "node:util";
import { compactVerify, decodeJwt } from "jose";
import { clientId } from "../json/accounts.ts";
import type { Caller } from "../model/records.ts";
import { Refusal } from "../model/refusal.ts";
import type { World } from "../model/world.ts";

export interface KeyPair {
  publicKey: KeyObject;
  privateKey: KeyObject;
}

const MAX_JWT_SECONDS = 600;
const keys = new Map<string, Promise<KeyPair>>();

/** RSA keys are slow to make, so each purpose has one for the life of the process. */
export function keyFor(purpose: World["appKey"] | "oidc"): Promise<KeyPair> {
  const key = keys.get(purpose) ?? promisify(generateKeyPair)("rsa", { modulusLength: 2048 });
  keys.set(purpose, key);
  return key;
}

/** The token in an Authorization header of any scheme that GitHub takes. */
export function tokenOf(request: Request): string | undefined {
  const [scheme = "", value = ""] = request.headers.get("authorization")?.split(/ +/) ?? [];
  if (scheme === "") return undefined;
  if (scheme.toLowerCase() !== "basic") return value;
  const [user, password] = Buffer.from(value, "base64").toString().split(":");
  return password || user;
}

// Octokit corrects its clock when it reads these exact messages.
async function checkAppJwt(world: World, jwt: string): Promise<void> {
  await compactVerify(jwt, (await keyFor(world.appKey)).publicKey, { algorithms: ["RS256"] }).catch(() => {
    throw new Refusal(401, "A JSON web token could not be decoded");
  });
  const { iss, iat = Infinity, exp = 0 } = decodeJwt(jwt);
  const now = world.now() / 1000;
  if (![String(world.app.id), clientId(world.app)].includes(String(iss)))
    throw new Refusal(401, "Integration not found");
  if (iat > now) {
    throw new Refusal(
      401,
      "'Issued at' claim ('iat') must be an Integer representing the time that the assertion was issued",
    );
  }
  if (exp <= now) {
    throw new Refusal(
      401,
      "'Expiration time' claim ('exp') must be a numeric value representing the future time at which the assertion expires",
    );
  }
  if (exp > now + MAX_JWT_SECONDS) throw new Refusal(401, "'Expiration time' claim ('exp') is too far in the future");
}

/** Whose token this claims to be, valid or not. */
export function kindOf(world: World, token: string | undefined): Caller["kind"] {
  return token?.startsWith("eyJ") ? "app" : (world.tokens.get(token ?? "")?.kind ?? "anonymous");
}

export async function authenticate(world: World, token: string | undefined): Promise<Caller> {
  if (token === undefined) return { kind: "anonymous" };
  if (kindOf(world, token) !== "app") return world.holderOf(token);
  await checkAppJwt(world, token);
  return { kind: "app" };
}
