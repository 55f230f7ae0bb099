// To add a token to an HTTPS request, the worker has to be the other end of it. It makes an authority for that, which
// only this job's runs trust.
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isIP } from "node:net";
import { join } from "node:path";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { execa } from "execa";
import { CA_FILE_VARIABLES } from "./environment.ts";

const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
/** Longer than any job. */
const DAYS = "7";
const NEW_KEY = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];

export interface Certificates {
  /** Answers for the registries' hosts. */
  server: SecureContext;
  /** What the runner trusts, by which the real registries are checked. */
  client: SecureContext;
  /** A file with all that the runner trusts, and the job's authority. */
  bundle: string;
  /** The same for Java, which reads no PEM. */
  keyStore: string;
}

/** Python refuses a chain without key usage and key identifiers. */
function settings(hosts: readonly string[]): string {
  return `[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:true, pathlen:0
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[server]
basicConstraints = critical, CA:false
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
authorityKeyIdentifier = keyid
subjectAltName = ${hosts.map((host) => `${isIP(host) ? "IP" : "DNS"}:${host}`).join(", ")}
`;
}

/** In PEM. The authority's key is gone when this returns. */
export async function issue(
  hosts: readonly string[],
  scratch: string,
  path: string | undefined,
): Promise<{ authority: string; cert: string; key: string }> {
  const cwd = mkdtempSync(join(scratch, "keys-"));
  const openssl = (...args: string[][]): Promise<unknown> =>
    execa("openssl", args.flat(), { cwd, env: { PATH: path }, extendEnv: false, stdin: "ignore" });
  const request = (name: string): string[] =>
    ["req", "-config", "settings", "-subj", `/CN=Questline ${name}`, "-keyout", `${name}.key`].concat(NEW_KEY);
  const read = (name: string): string => readFileSync(join(cwd, name), "utf8");
  try {
    writeFileSync(join(cwd, "settings"), settings(hosts));
    await openssl(request("sandbox"), ["-x509", "-days", DAYS, "-extensions", "authority", "-out", "sandbox.pem"]);
    await openssl(request("registries"), ["-out", "request.pem"]);
    await openssl(
      ["x509", "-req", "-in", "request.pem", "-CA", "sandbox.pem", "-CAkey", "sandbox.key", "-set_serial", "1"],
      ["-days", DAYS, "-extfile", "settings", "-extensions", "server", "-out", "registries.pem"],
    );
    return { authority: read("sandbox.pem"), cert: read("registries.pem"), key: read("registries.key") };
  } catch (error) {
    const cause = (error as Error).message;
    throw new Error(`\`registries\` needs a working \`openssl\` on the runner's PATH.\n${cause}`, { cause: error });
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

export async function makeCertificates(
  hosts: readonly string[],
  scratch: string,
  env: NodeJS.ProcessEnv,
): Promise<Certificates> {
  const { authority, cert, key } = await issue(hosts, scratch, env.PATH);
  const system = SYSTEM_BUNDLES.find((file) => existsSync(file));
  const files = [system, ...CA_FILE_VARIABLES.map((name) => env[name])];
  const own = files.flatMap(
    (file) => (file && existsSync(file) && readFileSync(file, "utf8").match(CERTIFICATE)) || [],
  );
  const trusted = [...new Set([...(system ? [] : rootCertificates), ...own])].join("\n");
  const dir = mkdtempSync(join(scratch, "trust-"));
  const [bundle, keyStore] = [join(dir, "certificates.pem"), join(dir, "certificates.jks")];
  writeFileSync(bundle, `${authority}${trusted}\n`);
  writeFileSync(keyStore, javaKeyStore(`${authority}${trusted}`.match(CERTIFICATE) ?? []));
  const [server, client] = [createSecureContext({ cert, key }), createSecureContext({ ca: trusted })];
  return { server, client, bundle, keyStore };
}

/** A JKS file of trusted certificates. `keytool` would start a JVM for each, and not every runner has it. */
function javaKeyStore(certificates: string[]): Buffer {
  const int = (value: number, bytes = 4): Buffer => Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex");
  const text = (value: string): Buffer[] => [int(value.length, 2), Buffer.from(value)];
  const entries = certificates.flatMap((pem, index) => {
    const der = Buffer.from(pem.replace(/-----[^-]+-----/g, ""), "base64");
    // Its kind, alias, date and type.
    return [int(2), ...text(String(index)), int(0, 8), ...text("X.509"), int(der.length), der];
  });
  const body = Buffer.concat([int(0xfeed_feed), int(2), int(certificates.length), ...entries]);
  // The format's checksum, under the password that Java's own store has.
  const salt = Buffer.concat([Buffer.from("changeit", "utf16le").swap16(), Buffer.from("Mighty Aphrodite")]);
  return Buffer.concat([body, createHash("sha1").update(salt).update(body).digest()]);
}
