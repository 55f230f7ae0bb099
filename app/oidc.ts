import { createRemoteJWKSet, customFetch, errors, jwtVerify, type JWTVerifyGetKey } from "jose";
import * as z from "zod";
import { Refusal } from "../core/messages.ts";
import { WORKFLOW_PATH } from "../core/names.ts";

const Claims = z.object({
  repository: z.string(),
  repository_id: z.string(),
  run_id: z.string(),
  run_attempt: z.string(),
  event_name: z.string(),
  workflow_ref: z.string(),
  job_workflow_ref: z.string().optional(),
});
/** What GitHub vouches for about a job. */
export type Claims = z.infer<typeof Claims>;

export class Oidc {
  readonly #issuer: string;
  readonly #audience: string;
  readonly #fetch: typeof fetch;
  #keys: JWTVerifyGetKey | undefined;

  constructor(issuer: string, audience: string, send = fetch) {
    this.#fetch = send;
    this.#issuer = issuer;
    this.#audience = audience;
  }

  async verify(token: string): Promise<Claims> {
    this.#keys ??= await this.#discover();
    try {
      const expected = { issuer: this.#issuer, audience: this.#audience, algorithms: ["RS256"], clockTolerance: 60 };
      return Claims.parse((await jwtVerify(token, this.#keys, { ...expected, requiredClaims: ["exp"] })).payload);
    } catch (error) {
      if (!isAboutToken(error)) throw error;
      const advice = `The workflow's \`hub\` input must be ${this.#audience}.`;
      const wrongHub = error instanceof errors.JWTClaimValidationFailed && error.claim === "aud";
      throw new Refusal("denied", wrongHub ? advice : "The OIDC token is not a valid one from GitHub Actions.");
    }
  }

  async #discover(): Promise<JWTVerifyGetKey> {
    const address = `${this.#issuer}/.well-known/openid-configuration`;
    const response = await this.#fetch(address, { signal: AbortSignal.timeout(10_000) });
    const { jwks_uri } = z.object({ jwks_uri: z.url() }).parse(await response.json());
    return createRemoteJWKSet(new URL(jwks_uri), { [customFetch]: this.#fetch });
  }
}

/** When GitHub's keys cannot be fetched the token may be fine, and the worker should try again. */
function isAboutToken(error: unknown): boolean {
  if (error instanceof z.ZodError) return true;
  return error instanceof errors.JOSEError && !["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT"].includes(error.code);
}

/** The branch whose Questline workflow the job runs by dispatch; null for any other job. */
export function workflowBranch({ repository, workflow_ref, job_workflow_ref, event_name }: Claims): string | null {
  const prefix = `${repository}/${WORKFLOW_PATH}@refs/heads/`;
  const isOwnJob = (job_workflow_ref ?? workflow_ref) === workflow_ref && event_name === "workflow_dispatch";
  return isOwnJob && workflow_ref.startsWith(prefix) ? workflow_ref.slice(prefix.length) : null;
}
