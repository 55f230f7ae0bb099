/** Every wait in the hub, in milliseconds. */
export interface Timing {
  /** Between sweeps, which catch up on lost webhooks. */
  sweep: number;
  /** A job that has said nothing for this long has its run looked up. Workers beat every 30 s. */
  silence: number;
  /** How long another hub gets to act on its intent, a write to show in reads, and a label's webhook to arrive. */
  grace: number;
  /** A write that has waited longer than this looks again at what it rests on. Well under `grace`. */
  fresh: number;
  /** The first wait after a failed pass. It doubles, up to `sweep`. */
  retry: number;
  /** Changes to check runs are gathered for this long, and to the status comment for five times as long. */
  gather: number;
  /** How long a worker's call is held open while its agent waits for another. Proxies allow about 30 s. */
  hold: number;
}

export const TIMING: Timing = {
  sweep: 60_000,
  silence: 45_000,
  grace: 10_000,
  fresh: 2_500,
  retry: 500,
  gather: 1_000,
  hold: 25_000,
};
