import type { Api } from "./http/api.ts";
import { keyFor } from "./http/authenticate.ts";
import type { RequestFailure, RequestHook } from "./http/request-faults.ts";
import type { DeliveryFilter, ReleaseOrder, Webhooks } from "./http/webhooks.ts";
import type { Conclusion } from "./model/records.ts";
import type { World } from "./model/world.ts";
import type { Oidc } from "./runner/oidc.ts";
import type { Runner } from "./runner/runner.ts";

/** Ways for a test to make GitHub misbehave. */
export interface Faults {
  /** Decides the fate of each new delivery. With no filter, all are delivered. */
  webhooks(filter?: DeliveryFilter): void;
  /** Sends the held deliveries one after another. */
  releaseHeld(order?: ReleaseOrder): Promise<void>;
  redeliver(deliveryId: string): Promise<void>;
  /** Fails calls made by Apps and jobs, never people's. Gives a function that withdraws the failure. */
  failRequest(failure: RequestFailure): () => void;
  /** Awaited before each call made by an App or job. Gives a function that removes the hook. */
  beforeRequest(hook: RequestHook): () => void;
  expireInstallationTokens(): void;
  /** Deletes the App's private key, and resolves to a new one. */
  replaceAppKey(): Promise<string>;
  /** Push protection: refuses blobs, trees, contents and pushes that hold `text`. Gives a function that allows it. */
  blockSecret(text: string): () => void;
  /** Jobs that have not started stay queued. */
  holdJobs(): void;
  releaseJobs(): void;
  /** Loses a run's runner, or ends a run that is still queued. It completes as a failure unless told otherwise. */
  killJob(runId: number, conclusion?: Conclusion): Promise<void>;
  /** A token as for the run that `run_id` names, with the other claims on top. */
  oidcToken(
    claims: { run_id?: number | string } & Record<string, unknown>,
    options?: { forged?: boolean },
  ): Promise<string>;
}

export function createFaults(parts: {
  world: World;
  api: Api;
  webhooks: Webhooks;
  runner: Runner;
  oidc: Oidc;
}): Faults {
  const { world, api, webhooks, runner, oidc } = parts;
  return {
    webhooks: (filter) => void (webhooks.filter = filter),
    releaseHeld: (order) => webhooks.releaseHeld(order),
    redeliver: (id) => webhooks.redeliver(id),
    failRequest: (failure) => api.faults.fail(failure),
    beforeRequest: (hook) => api.faults.before(hook),
    expireInstallationTokens: () => {
      for (const [token, { kind }] of world.tokens) if (kind === "installation") world.revoke(token);
    },
    replaceAppKey: async () => {
      world.appKey = "replacement";
      return (await keyFor(world.appKey)).privateKey.export({ type: "pkcs1", format: "pem" }).toString();
    },
    blockSecret: (text) => {
      world.blockedSecrets.add(text);
      return () => void world.blockedSecrets.delete(text);
    },
    holdJobs: () => runner.slots.pause(),
    releaseJobs: () => void runner.slots.start(),
    killJob: (runId, conclusion = "failure") => runner.kill(runId, conclusion),
    oidcToken: ({ run_id: runId, ...claims }, options) => {
      const run = runner.jobs.find((job) => job.run.id === Number(runId))?.run;
      return oidc.token(run, { run_id: runId?.toString(), ...claims }, options?.forged);
    },
  };
}
