// All that a simulation counts, so that a run can show that it did what it is said to do.

/** Each with its odds at a moment when it could happen, in a seed that has it at all. */
export const FAULTS = {
  "webhook dropped": 0.4,
  "webhook repeated": 0.2,
  "webhook delayed": 0.3,
  "call failed before its effect": 0.04,
  "call failed after its effect": 0.04,
  "write took effect after it failed": 0.04,
  "call never answered": 0.006,
  "stale read": 0.4,
  "primary rate limit": 0.003,
  "secondary rate limit": 0.006,
  "tokens expired": 0.01,
  "hub killed before a call": 0.008,
  "hub killed after a call": 0.008,
  "second hub started": 0.015,
  "worker's call lost": 0.08,
  "worker's answer lost": 0.08,
  "runner lost": 0.08,
  "runner cut off": 0.08,
  "job run twice": 0.15,
  "agent crashed": 0.08,
} as const;
export type Odds = Partial<Record<keyof typeof FAULTS, number>>;

const CONSEQUENCES = [
  "webhook overtaken",
  "save lost to another",
  "second claim refused",
  "late report refused",
  "merge conflict",
  "security rejected",
  "agent asked a person",
] as const;

export const DEEDS = [
  "maintainer commented",
  "maintainer cancelled",
  "maintainer paused",
  "maintainer relabelled",
  "maintainer closed",
  "maintainer published",
  "maintainer asked for a revision",
  "maintainer pushed to a quest",
  "maintainer pushed to the base",
  "maintainer opened a pull request",
  "maintainer changed a pull request",
  "maintainer tried to merge",
  "admin overrode",
  "stranger gave a command",
  "stranger labelled",
  "author edited",
  "writer forged an approval",
] as const;

const OUTCOMES = ["quest merged", "quest ended by a person", "quest stopped for a person", "merge refused"] as const;

export const HAPPENINGS = [...(Object.keys(FAULTS) as (keyof Odds)[]), ...CONSEQUENCES, ...DEEDS, ...OUTCOMES];
export type Happening = (typeof HAPPENINGS)[number];
