// For a CLI that loads a repository's settings whatever it is told.
import type { Invocation } from "./adapter.ts";

const SCRIPT = `empty=$1 paths=$2; shift 2; count=$#
for path in $paths; do
  case $path in "~/"*) path=$HOME/\${path#??} mode= ;; *) path=$PWD/$path mode=ro ;; esac
  if [ -d "$path" ]; then set -- --tmpfs "$path" \${mode:+--remount-ro "$path"} "$@"
  elif [ -e "$path" ]; then set -- --ro-bind "$empty" "$path" "$@"
  fi
done
[ $# = "$count" ] && exec "$@"
exec bwrap --dev-bind / / "$@"
`;

/**
 * Covers each of these paths that exists with an empty folder or an empty JSON object, for the CLI and its children alone.
 * They are in the work tree, or after `~/` in the home folder. The files underneath, which the worker collects, stay.
 */
export function hiding(paths: string[], state: string, invocation: Invocation): Invocation {
  return {
    ...invocation,
    argv: ["sh", `${state}/hide.sh`, `${state}/empty.json`, paths.join(" "), ...invocation.argv],
    files: { ...invocation.files, "hide.sh": SCRIPT, "empty.json": "{}\n" },
  };
}
