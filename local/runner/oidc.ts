import { randomUUID } from "node:crypto";
import type { Hono } from "hono";
import { SignJWT } from "jose";
import { keyFor, tokenOf } from "../http/authenticate.ts";
import type { Job, Run } from "../model/records.ts";
import type { World } from "../model/world.ts";
import { runFacts } from "./contexts.ts";

const PATH = "/_services/token";
const KEY_ID = "local";
const LIFE_SECONDS = 300;
const NOT_CLAIMS = new Set(["api_url", "graphql_url", "server_url", "ref_name", "triggering_actor"]);

/** The issuer of the tokens with which a job proves what it is. */
export class Oidc {
  readonly issuer: string;
  readonly requestUrl: string;
  /** The running jobs that may ask for a token, by their request token. */
  readonly requesters = new Map<string, Job>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
    this.issuer = world.url + PATH;
    this.requestUrl = `${this.issuer}/request?api-version=2.0`;
  }

  /** A token for `run`, with `overrides` on top. A forged one is signed by a key that the issuer does not publish. */
  async token(run: Run | undefined, overrides: object, isForged = false): Promise<string> {
    const iat = Math.floor(this.#world.now() / 1000);
    const standard = { iss: this.issuer, jti: randomUUID(), iat, nbf: iat - LIFE_SECONDS, exp: iat + LIFE_SECONDS };
    return new SignJWT({ ...standard, ...(run && this.#claims(run)), ...overrides })
      .setProtectedHeader({ alg: "RS256", typ: "JWT", kid: KEY_ID })
      .sign((await keyFor(isForged ? "app" : "oidc")).privateKey);
  }

  mount(app: Hono): void {
    app.get(`${PATH}/.well-known/openid-configuration`, (context) =>
      context.json({
        issuer: this.issuer,
        jwks_uri: `${this.issuer}/.well-known/jwks`,
        subject_types_supported: ["public", "pairwise"],
        response_types_supported: ["id_token"],
        id_token_signing_alg_values_supported: ["RS256"],
        scopes_supported: ["openid"],
      }),
    );
    app.get(`${PATH}/.well-known/jwks`, async (context) => {
      const key = (await keyFor("oidc")).publicKey.export({ format: "jwk" });
      return context.json({ keys: [{ ...key, alg: "RS256", use: "sig", kid: KEY_ID }] });
    });
    app.get(`${PATH}/request`, async (context) => {
      const job = this.requesters.get(tokenOf(context.req.raw) ?? "");
      if (!job) return context.json({ message: "This is not the token of a running job with id-token: write." }, 401);
      const aud = context.req.query("audience");
      return context.json({ value: await this.token(job.run, { check_run_id: String(job.id), ...(aud && { aud }) }) });
    });
  }

  #claims(run: Run): object {
    const { repo } = run;
    const facts = runFacts(this.#world, run);
    return {
      ...Object.fromEntries(Object.entries(facts).filter(([name]) => !NOT_CLAIMS.has(name))),
      sub: `repo:${repo.owner.login}@${repo.owner.id}/${repo.name}@${repo.id}:ref:${run.ref}`,
      aud: `${this.#world.url}/${repo.owner.login}`,
      job_workflow_ref: facts.workflow_ref,
      job_workflow_sha: facts.workflow_sha,
      check_run_id: String(run.jobs.at(-1)?.id),
      repository_visibility: repo.visibility,
      runner_environment: "self-hosted",
    };
  }
}
