// The board as the hub serves it.
import { loggable } from "../github/errors.ts";
import type { Installations } from "../installations.ts";
import { boardRoutes } from "./routes.ts";
import { type Settings, signInDoor } from "./sign-in.ts";

export function hubBoard(settings: Settings, installations: Installations): ReturnType<typeof boardRoutes> {
  return boardRoutes({
    door: signInDoor(settings),
    onFault: (error) => settings.log.warn(loggable(error), "The board could not answer a request"),
    heard(repositoryId, number) {
      const watch = installations.known(repositoryId);
      const subject = watch?.known(number);
      return watch && subject && { notes: subject.pulse.notes, usage: watch.repository.usageOf(number) };
    },
  });
}
