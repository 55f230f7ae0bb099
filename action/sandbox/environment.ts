import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";

export const CA_FILE_VARIABLES = [
  "SSL_CERT_FILE",
  "NODE_EXTRA_CA_CERTS",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
];
export const CA_VARIABLES = [...CA_FILE_VARIABLES, "SSL_CERT_DIR"];

/** Variables that name an installed toolchain. Caches such as CARGO_HOME and GOPATH are left to default to the home. */
export const TOOLCHAIN_ROOT =
  /^(JAVA_HOME(_\d+_\w+)?|GOROOT(_\d+_\w+)?|DOTNET_ROOT|ANDROID_(HOME|SDK_ROOT|NDK_HOME)|GRADLE_HOME|SWIFT_PATH)$/;

const SETTING =
  /^(CI|LANG|LANGUAGE|LC_[A-Z]+|TZ|LD_LIBRARY_PATH|PKG_CONFIG_PATH|GOTOOLCHAIN|RUSTUP_TOOLCHAIN|(PY|RB)ENV_(ROOT|VERSION)|DEVELOPER_DIR|SDKROOT)$/;

/** The part of the runner's environment that any run may have. */
export function allowedEnvironment(runner: NodeJS.ProcessEnv): Record<string, string> {
  const rustup = runner.RUSTUP_HOME ?? join(runner.HOME ?? homedir(), ".rustup");
  // A relative entry would find programs in the work tree. The worker's Node comes last, for machines without one.
  const path = [
    ...(runner.PATH ?? "").split(delimiter).filter((entry) => isAbsolute(entry)),
    dirname(process.execPath),
  ];
  return {
    LANG: "C.UTF-8",
    TERM: "dumb",
    SHELL: existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh",
    USER: "agent",
    LOGNAME: "agent",
    ...pick(runner, (name) => SETTING.test(name) || TOOLCHAIN_ROOT.test(name) || CA_VARIABLES.includes(name)),
    ...(existsSync(rustup) && { RUSTUP_HOME: rustup }),
    PATH: [...new Set(path)].join(delimiter),
  };
}

/** The runner's own way to the internet, for the worker's git and for runs without a sandbox. */
export function runnerNetworkEnvironment(runner: NodeJS.ProcessEnv): Record<string, string> {
  return pick(runner, (name) => /^(https?|no)_proxy$/i.test(name) || CA_VARIABLES.includes(name));
}

/** Points every common package manager at the allowlist proxy, and has it trust these files when there are any. */
export function proxyEnvironment(port: number, trusted?: { bundle: string; keyStore: string }): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const direct = "localhost,127.0.0.1,::1";
  const java = [
    ...["http", "https"].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`),
    ...(trusted ? [`-Djavax.net.ssl.trustStore=${trusted.keyStore}`] : []),
  ].join(" ");
  const bundles = trusted
    ? [...CA_FILE_VARIABLES, "PIP_CERT", "CARGO_HTTP_CAINFO"].map((name) => [name, trusted.bundle] as const)
    : [];
  return {
    HTTP_PROXY: url,
    HTTPS_PROXY: url,
    NO_PROXY: direct,
    http_proxy: url,
    https_proxy: url,
    no_proxy: direct,
    NODE_USE_ENV_PROXY: "1",
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    GRADLE_OPTS: java,
    MAVEN_OPTS: `${java} -Daether.connector.http.useSystemProperties=true`,
    ...Object.fromEntries(bundles),
  };
}

/**
 * The system's folders are read-only, so `npm install -g`, `pip install`, `go install` and `cargo install` write to the
 * home. These come last on the PATH, where what setup leaves cannot take the place of a program of the runner's.
 */
export const HOME_PROGRAMS = [".local/bin", "go/bin", ".cargo/bin"];

function pick(env: NodeJS.ProcessEnv, isWanted: (name: string) => boolean): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value !== undefined && isWanted(name) ? [[name, value]] : [])),
  );
}
