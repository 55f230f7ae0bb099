import type { RequestListener } from "node:http";

export interface SandboxOptions {
  /** False runs plain child processes, which can read whatever the worker can. */
  enabled: boolean;
  /** Scratch space, on the same file system as the workspace. */
  dir: string;
  /** `host`, `*.host` or `host:port`. Without a port, 80 and 443 are allowed. */
  allowedHosts: readonly string[];
  /** The runner's environment. Only an allowlist of it reaches a run. */
  env: NodeJS.ProcessEnv;
  /** `bridge.ts`, or a self-contained bundle of it. */
  bridgeScript: string;
  log: (line: string) => void;
}

export interface Directories {
  tree: string;
  home: string;
}

export interface Service {
  name: string;
  /** What a process inside uses, such as `http://127.0.0.1:61001`. */
  url: string;
  close(): Promise<void>;
}

/** A private registry, and what opens it. */
export interface Registry {
  /** As the config has it, like `secret`. */
  name: string;
  secret: string;
  host: string;
  port: number;
  /** The header that carries the token, and its whole value. */
  header: string;
  value: string;
  /** The ways of writing the token that are taken out of answers. */
  forms: readonly string[];
  /** When there are any, the token goes only to these. */
  paths: readonly string[];
  /** Whether the token may cross a network without TLS. */
  http: boolean;
}

export interface RunOptions {
  argv: readonly string[];
  /** Added to the allowlisted environment. */
  env?: Record<string, string>;
  stdin?: string;
  /** Pass the workspace's copy whole: its `.git` reads history from `objects`. */
  copy: Directories & { objects?: string };
  readOnlyTree?: boolean;
  /** More host files or directories, each shown at its host path. */
  readOnly?: readonly string[];
  /** Host directories by name, each shown read-only where `placeOf` says. */
  named?: Record<string, string>;
  /** Directories put in front of PATH, and shown like `readOnly`. */
  path?: readonly string[];
  services?: readonly Service[];
  /** Whether the allowlist proxy is reachable. */
  network?: boolean;
  /** More hosts for this run alone. `*` is any public one. */
  moreHosts?: readonly string[];
  /** With `network`: the ports of the runner's loopback that the run finds on its own. */
  ports?: readonly number[];
  /** With `network`. */
  registries?: readonly Registry[];
  timeoutMs: number;
  signal?: AbortSignal;
  onLine: (stream: "stdout" | "stderr", line: string) => void;
  /** With the id of the run's first process, as the worker sees it. */
  onStart?: (pid: number) => void;
  /** For any output, also that which ends no line. */
  onOutput?: () => void;
}

export interface NetworkNews {
  /** What the allowlist proxy refused, written as the entries that would allow it. */
  blockedHosts: string[];
  /** Allowed hosts to which the proxy could not connect, with the system's error code. */
  unreachableHosts: { host: string; code: string }[];
  /** Each says what went wrong and what to do. */
  registryProblems?: string[];
}

export interface RunResult extends NetworkNews {
  /** Null when the program was killed or never started. */
  exitCode: number | null;
  signal: string | null;
  timedOut: boolean;
  cancelled: boolean;
  startError?: string;
}

export interface Sandbox {
  enabled: boolean;
  /** Where a process sees its copy. The same in every run, since virtualenvs and caches hold absolute paths. */
  paths: Directories;
  /** Where a process finds one of `named`. Without a sandbox it stays where it is. */
  placeOf(name: string, hostPath: string): string;
  /** Resolves once the program and everything it started are dead. */
  run(options: RunOptions): Promise<RunResult>;
  /** Starts an HTTP server in the worker, for the runs that list it in `services`. */
  serve(name: string, listener: RequestListener): Promise<Service>;
  /** Cancels the runs that are left and closes every service. */
  close(): Promise<void>;
}

/** The one line that the worker sends to the bridge. */
export interface BridgeOrder {
  argv: readonly string[];
  env: Record<string, string>;
  forwards: Array<{ port: number; socket: string }>;
}

/** The one line that the bridge sends back. */
export type BridgeReport = Pick<RunResult, "exitCode" | "signal" | "startError">;

/** How the bridge is started and stopped for one run: under bubblewrap, or as a plain process group. */
export interface Launch {
  argv: [string, ...string[]];
  cwd: string;
  home: string;
  /** A file that the launcher reads from fd 5. */
  filter?: string;
  /** Kills every process of the run and waits until they are gone. `info` is what the launcher wrote to fd 4. */
  killAll(pid: number, info: Promise<string>): Promise<void>;
  release?(): void;
}

export interface Launcher {
  paths: Directories;
  launch(options: RunOptions, endpoints: readonly Endpoint[]): Launch;
}

/** A worker-side server, and the loopback port on which a run finds it. */
export interface Endpoint {
  port: number;
  /** The Unix socket behind the port. Without a sandbox the server listens on the port itself. */
  socket?: string;
  close(): Promise<void>;
}
