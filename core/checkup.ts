// What `questline doctor` asks a hub. Only the App can read its own settings, and a user's token never goes to a hub.
import * as z from "zod";
import { Sha } from "./schema.ts";

export const CHECKUP_PATH = "/checkup";

/** Knowing a recent commit of the default branch shows that the asker can read the repository. */
export const CheckupRequest = z.object({ repositoryId: z.int(), commits: z.array(Sha).max(100) });

export const Grants = z.object({
  permissions: z.record(z.string(), z.string().optional()),
  events: z.array(z.string()),
});
export type Grants = z.infer<typeof Grants>;

export const Checkup = z.object({
  url: z.string(),
  protocol: z.number(),
  appId: z.number(),
  /** Null alike for a repository that the hub does not serve, and for an asker who knows none of its commits. */
  installation: Grants.extend({ isWebhookHere: z.boolean(), lastDelivery: z.number().nullable() }).nullable(),
});
export type Checkup = z.infer<typeof Checkup>;
