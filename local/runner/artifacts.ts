// The service that a job's artifacts go to: two Twirp calls around an upload in Azure's blocks.
import { hash, randomUUID } from "node:crypto";
import type { Hono } from "hono";
import { tokenOf } from "../http/authenticate.ts";
import type { Artifact, Job } from "../model/records.ts";
import type { World } from "../model/world.ts";

const TWIRP = "/twirp/github.actions.results.api.v1.ArtifactService";
const BLOBS = "/blobs/artifacts";
const MOST_A_JOB = 500;
const DAYS_90 = 90 * 86_400_000;

interface Upload {
  job: Job;
  name: string;
  expiresAt: number;
  blocks: Map<string, Buffer>;
  zip?: Buffer;
}

/** A job's runtime token, with the claim that the toolkit reads from it. */
export function runtimeToken({ id, run }: Job): string {
  const claims = { scp: `Actions.Results:${run.id}:${id}`, jti: randomUUID() };
  return ["{}", JSON.stringify(claims), randomUUID()].map((part) => Buffer.from(part).toString("base64url")).join(".");
}

export class Artifacts {
  /** The running jobs, by their runtime token. */
  readonly uploaders = new Map<string, Job>();
  readonly #uploads = new Map<string, Upload>();
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  mount(app: Hono): void {
    app.post(`${TWIRP}/:method`, async (context) => {
      const job = this.uploaders.get(tokenOf(context.req.raw) ?? "");
      if (!job) return context.json({ code: "unauthenticated", msg: "This is not a running job's token." }, 401);
      const { name, expires_at } = await context.req.json<{ name: string; expires_at?: string }>();
      const { artifacts } = job.run;
      if (artifacts.some((each) => each.name === name)) {
        return context.json(
          { code: "already_exists", msg: "An artifact with this name already exists on the run." },
          409,
        );
      }
      if (artifacts.filter((each) => each.job === job).length >= MOST_A_JOB) {
        return context.json({ code: "resource_exhausted", msg: `A job may have ${MOST_A_JOB} artifacts.` }, 403);
      }
      const method = context.req.param("method");
      if (method === "CreateArtifact")
        return context.json({ ok: true, signed_upload_url: this.#begin(job, name, expires_at) });
      const artifact = method === "FinalizeArtifact" ? this.#finish(job, name) : undefined;
      return artifact
        ? context.json({ ok: true, artifact_id: String(artifact.id) })
        : context.json({ code: "not_found" }, 404);
    });
    app.put(`${BLOBS}/:key`, async (context) => {
      const upload = this.#uploads.get(context.req.param("key"));
      if (!upload) return context.body(null, 403);
      const body = Buffer.from(await context.req.arrayBuffer());
      const block = context.req.query("blockid");
      if (block) upload.blocks.set(block, body);
      else {
        const ids = [...body.toString().matchAll(/<Latest>(.*?)<\/Latest>/g)];
        upload.zip = Buffer.concat(ids.flatMap(([, id = ""]) => upload.blocks.get(id) ?? []));
      }
      return context.body(null, 201);
    });
  }

  #begin(job: Job, name: string, expiry: string | undefined): string {
    const key = randomUUID();
    const expiresAt = expiry ? Date.parse(expiry) : this.#world.now() + DAYS_90;
    this.#uploads.set(key, { job, name, expiresAt, blocks: new Map() });
    return `${new URL(this.#world.url).origin}${BLOBS}/${key}`;
  }

  #finish(job: Job, name: string): Artifact | undefined {
    const [key, upload] = [...this.#uploads].findLast(([, each]) => each.job === job && each.name === name) ?? [];
    if (!key || !upload?.zip) return undefined;
    this.#uploads.delete(key);
    const { zip, expiresAt } = upload;
    const identity = { id: this.#world.nextId(), createdAt: this.#world.now(), digest: hash("sha256", zip) };
    const artifact = { ...identity, name, job, zip, expiresAt };
    job.run.artifacts.push(artifact);
    return artifact;
  }
}
