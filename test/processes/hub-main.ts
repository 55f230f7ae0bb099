// A hub with the options that its parent sends. It goes when its parent does.
import { once } from "node:events";
import { startHub } from "../../app/hub.ts";

process.on("disconnect", () => process.exit());
process.send!("loaded");
const [options] = await once(process, "message");
await startHub({ ...options, logLevel: "silent" });
process.send!("listening");
