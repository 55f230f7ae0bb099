import { spawn } from "node:child_process";
import { Readable } from "node:stream";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import type { Context, Hono } from "hono";
import { git, gitEnvironment } from "../git/command.ts";
import { NO_SHA } from "../git/store.ts";
import { canRead, canWrite, isActor, visible } from "../model/access.ts";
import { scanPush } from "../model/push-protection.ts";
import type { Caller, Repository } from "../model/records.ts";
import { changeRef } from "../model/refs.ts";
import { found, Refusal } from "../model/refusal.ts";
import type { Act, World } from "../model/world.ts";
import { tokenOf } from "./authenticate.ts";

const FLUSH = "0000";

function packet(line: string): string {
  return (Buffer.byteLength(line) + 5).toString(16).padStart(4, "0") + `${line}\n`;
}

/** The lines before the first flush, and the bytes after it. */
function readPackets(data: Buffer): { lines: string[]; rest: Buffer } {
  const lines: string[] = [];
  for (let at = 0; ;) {
    const length = Number.parseInt(data.toString("latin1", at, at + 4), 16);
    if (length === 0) return { lines, rest: data.subarray(at + 4) };
    if (!(length > 4)) throw new Refusal(400, "This is not a git request.");
    lines.push(data.toString("utf8", at + 4, at + length));
    at += length;
  }
}

function uploadPack(repo: Repository, context: Context, input?: Buffer): ReadableStream {
  const args = ["upload-pack", "--stateless-rpc", ...(input ? [] : ["--advertise-refs"]), "."];
  const env = { ...gitEnvironment(), GIT_PROTOCOL: context.req.header("git-protocol") ?? "" };
  const child = spawn("git", args, { cwd: repo.git.dir, env, stdio: ["pipe", "pipe", "ignore"] });
  for (const source of [child, child.stdin]) source.on("error", (error: Error) => child.stdout.destroy(error));
  child.stdin.end(input);
  return Readable.toWeb(child.stdout) as ReadableStream;
}

/** In git's protocol 2 this lists only what git can do, which is the same for every repository. */
let capabilities: string | undefined;

async function advertiseForFetch(repo: Repository, context: Context): Promise<string> {
  const ask = (): Promise<string> => new Response(uploadPack(repo, context)).text();
  return context.req.header("git-protocol") === "version=2" ? (capabilities ||= await ask()) : ask();
}

function advertiseForPush(repo: Repository): string {
  const refs = [...repo.git.refs].map(([ref, sha], index) =>
    packet(`${sha} ${ref}${index === 0 ? "\0report-status delete-refs ofs-delta" : ""}`),
  );
  const shallow = [...repo.git.shallow].filter(Boolean).map((sha) => packet(`shallow ${sha}`));
  return [...refs, ...shallow, FLUSH].join("");
}

function oneLine(error: unknown): string {
  return (error as Error).message.replaceAll(/\s+/g, " ").trim().slice(0, 1000);
}

/** Git only stores the pack. Refs move through the model, so that a push meets the same rules as the API. */
async function receivePack(act: Act, data: Buffer): Promise<string> {
  const { lines, rest: pack } = readPackets(data);
  const commands = lines.filter((line) => !line.startsWith("shallow ")).map((line) => line.split(/[ \0\n]/));
  if (commands.length === 0) return "";
  const report = ["unpack ok"];
  try {
    if (pack.length > 0)
      await git(act.repo.git.dir, ["index-pack", "--stdin", "--fix-thin", "--strict"], { input: pack });
  } catch (error) {
    const refused = commands.map(([, , ref]) => `ng ${ref} unpacker error`);
    return [`unpack ${oneLine(error)}`, ...refused].map(packet).join("") + FLUSH;
  }
  for (const [before, after = "", ref = ""] of commands) {
    const moved = changeRef(act, ref, after === NO_SHA ? undefined : after, async (current = NO_SHA) => {
      if (current !== before) throw new Refusal(409, `cannot lock ref: is at ${current} but expected ${before}`);
      if (after !== NO_SHA) await scanPush(act, after);
    });
    report.push(
      await moved.then(
        () => `ok ${ref}`,
        (error) => `ng ${ref} ${oneLine(error)}`,
      ),
    );
  }
  return report.map(packet).join("") + FLUSH;
}

async function answer(world: World, context: Context, service: string): Promise<string | ReadableStream> {
  const token = tokenOf(context.req.raw);
  const caller: Caller = token === undefined ? { kind: "anonymous" } : world.holderOf(token);
  const { owner = "", name = "" } = context.req.param() as Record<string, string>;
  const candidate = visible(caller, world.repository(owner, name.replace(/\.git$/, "")));
  const isPush = service === "git-receive-pack";
  if (!isPush && service !== "git-upload-pack") throw new Refusal(403, "Only git's smart protocol is served.");
  if (!isActor(caller) && (isPush || !candidate)) throw new Refusal(401, "Authentication required.");
  const repo = found(candidate, "Repository not found.");
  if (!(isPush ? canWrite : canRead)(caller, repo, "contents")) {
    throw new Refusal(403, `Permission to ${repo.fullName}.git denied.`);
  }

  if (context.req.method !== "POST") {
    const refs = isPush ? advertiseForPush(repo) : await advertiseForFetch(repo, context);
    return packet(`# service=${service}`) + FLUSH + refs;
  }
  const sent = Buffer.from(await context.req.arrayBuffer());
  const data = context.req.header("content-encoding") === "gzip" ? await promisify(gunzip)(sent) : sent;
  return isPush && isActor(caller)
    ? receivePack({ world, repo, actor: caller }, data)
    : uploadPack(repo, context, data);
}

/** Git's smart HTTP protocol at /OWNER/REPO.git. */
export function mountGitTransport(app: Hono, world: World): void {
  const serve = async (context: Context, service: string, kind: string): Promise<Response> => {
    try {
      const body = await answer(world, context, service);
      return new Response(body, {
        headers: { "content-type": `application/x-${service}-${kind}`, "cache-control": "no-cache" },
      });
    } catch (error) {
      const status = error instanceof Refusal ? error.status : 500;
      const headers = {
        "content-type": "text/plain",
        ...(status === 401 && { "www-authenticate": 'Basic realm="GitHub"' }),
      };
      return new Response(`${oneLine(error)}\n`, { status, headers });
    }
  };
  app.get("/:owner/:name/info/refs", (context) => serve(context, context.req.query("service") ?? "", "advertisement"));
  for (const service of ["git-upload-pack", "git-receive-pack"]) {
    app.post(`/:owner/:name/${service}`, (context) => serve(context, service, "result"));
  }
}
