// What one task costs when its issue has a discussion, a linked issue and attachments.
import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import { AT, isGreen, until, withLocal } from "./quest.ts";
import { withSample } from "./sample.ts";

const COMMENTS = 20;

export function discussedQuest(): Promise<{ requests: number; writes: number }> {
  return withSample({}, (repository) =>
    withLocal(repository, 100, async (local) => {
      const reader = new Octokit({ baseUrl: local.apiUrl, auth: local.tokens.reader });
      const attach = async (name: string, type: string): Promise<string> => {
        const upload = { ...AT, name, data: "content", headers: { "content-type": type } };
        return ((await reader.request("POST /_local/uploads/{owner}/{repo}/{name}", upload)).data as { url: string })
          .url;
      };
      const body = `Like #2. ![](${await attach("shot.png", "image/png")}) ${await attach("run.log", "text/plain")}`;
      await reader.rest.issues.create({ ...AT, title: "Write the parts", body });
      await reader.rest.issues.create({ ...AT, title: "An older report" });
      for (let n = 0; n < COMMENTS; n++)
        await (n % 2 ? reader.rest : local.rest).issues.createComment({ ...AT, issue_number: 1, body: `Remark ${n}.` });
      // People do not comment and label in the same second.
      await sleep(1000);
      await local.rest.issues.addLabels({ ...AT, issue_number: 1, labels: ["quest"] });
      await until(() => isGreen(local.rest));
      return await local.stats();
    }),
  );
}
