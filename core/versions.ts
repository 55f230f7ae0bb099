/** Which of the two to upgrade, if they speak different protocols. */
export function mismatchOf({ action, hub }: { action: number; hub: number }): string | undefined {
  if (action === hub) return undefined;
  const advice =
    action < hub
      ? "Upgrade the Action: run `questline init` of the hub's version in this repository, and commit the result."
      : "Upgrade the hub.";
  return `The Action speaks protocol ${action} and the hub ${hub}. ${advice}`;
}
