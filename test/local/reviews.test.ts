import { expect, test } from "vitest";
import { at, refusal, standIn } from "./stand-in.ts";

const REVIEWS = `{ repository(owner: "acme", name: "app") { pullRequest(number: 1) {
  reviews(first: 10) { totalCount nodes { state author { login } commit { oid } } }
  reviewRequests(first: 5) { nodes { requestedReviewer { ... on User { login } } } }
  comments(first: 5) { nodes { reactionGroups { content viewerHasReacted } } }
  reviewThreads(first: 10) { nodes { id line subjectType isResolved isOutdated
    comments(first: 10) { nodes { body replyTo { body } reactionGroups { content viewerHasReacted } } } } } } } }`;

async function withPull(options) {
  const world = await standIn(options);
  const { pull, sha } = await world.openPull(world.app, "topic", { a: "1\n2\n3\n" });
  const comment = async (client, more) =>
    (await client.pulls.createReviewComment({ ...pull, commit_id: sha, path: "a", body: "why?", ...more })).data;
  const read = async (client = world.app) => (await client.graphql(REVIEWS)).repository.pullRequest;
  return { ...world, pull, sha, comment, read };
}

const reacted = ({ reactionGroups }) => reactionGroups.filter((it) => it.viewerHasReacted).map((it) => it.content);

test("replies join a comment's thread, each in a review of its own", async () => {
  const { app, writer, pull, comment, read, events } = await withPull();
  expect(await refusal(comment(writer, { line: 9 }))).toMatch(/^422/);
  const first = await comment(writer, { start_line: 1, line: 2 });
  expect(events().slice(-2)).toEqual(["pull_request_review.submitted", "pull_request_review_comment.created"]);
  const reply = (id) => app.pulls.createReplyForReviewComment({ ...pull, comment_id: id, body: "because" });
  const { data: answer } = await reply(first.id);
  expect(await refusal(reply(answer.id))).toMatch(/^422/);
  const thanks = await comment(writer, { in_reply_to: first.id, body: "thanks" });
  await writer.pulls.updateReviewComment({ ...at, comment_id: thanks.id, body: "thank you" });
  const whole = await comment(writer, { subject_type: "file" });
  expect((await app.pulls.listReviewComments(pull)).data.map((it) => it.in_reply_to_id)).toEqual([
    undefined,
    first.id,
    first.id,
    undefined,
  ]);
  expect(await read()).toMatchObject({
    reviews: { totalCount: 4 },
    reviewThreads: {
      nodes: [
        { line: 2, comments: { nodes: [{ replyTo: null }, { replyTo: { body: "why?" } }, { body: "thank you" }] } },
        { subjectType: "FILE", line: null },
      ],
    },
  });
  await writer.pulls.deleteReviewComment({ ...at, comment_id: whole.id });
  expect((await app.pulls.listReviewCommentsForRepo(at)).data).toHaveLength(3);
});

test("a thread follows its line through pushes, and is outdated when the line changes", async () => {
  const { writer, push, comment, read } = await withPull();
  await comment(writer, { line: 1 });
  await comment(writer, { line: 3 });
  await push("topic", { a: "0\none\n2\n3\n" });
  expect((await read()).reviewThreads.nodes).toMatchObject([
    { isOutdated: true, line: null },
    { isOutdated: false, line: 4 },
  ]);
});

test("resolving a thread takes write access to contents", async () => {
  const { app, writer, reader, as, mint, comment, read, events } = await withPull();
  await comment(writer, { line: 1 });
  const [{ id }] = (await read()).reviewThreads.nodes;
  const resolve = (client) =>
    client.graphql(`mutation { resolveReviewThread(input: { threadId: "${id}" }) { thread { id } } }`);
  for (const client of [reader, as(await mint({ permissions: { pull_requests: "write" } }))]) {
    await expect(resolve(client)).rejects.toMatchObject({ errors: [{ type: "FORBIDDEN" }] });
  }
  await resolve(app);
  expect((await read()).reviewThreads.nodes).toMatchObject([{ isResolved: true }]);
  expect(events().at(-1)).toBe("pull_request_review_thread.resolved");
});

test("each viewer sees its own reactions, and nobody else's pending review", async () => {
  const { app, writer, pull, comment, read } = await withPull();
  const { id } = await comment(writer, { line: 1 });
  await app.reactions.createForPullRequestReviewComment({ ...at, comment_id: id, content: "eyes" });
  const { data } = await writer.issues.createComment({ ...at, issue_number: 1, body: "go" });
  await app.graphql(
    `mutation { addReaction(input: { subjectId: "${data.node_id}", content: THUMBS_UP }) { reaction { content } } }`,
  );
  await writer.pulls.createReview({ ...pull, comments: [{ path: "a", line: 2, body: "draft" }] });
  const seen = async (client) => {
    const { comments, reviewThreads } = await read(client);
    return [comments, ...reviewThreads.nodes.map((thread) => thread.comments)].map(({ nodes }) => reacted(nodes[0]));
  };
  expect(await seen(app)).toEqual([["THUMBS_UP"], ["EYES"]]);
  expect(await seen(writer)).toEqual([[], [], []]);
});

test("a review is requested only of a collaborator, until they give it", async () => {
  const { github, app, writer, pull, read, events } = await withPull();
  github.addUser("stranger", "none");
  expect(await refusal(app.pulls.requestReviewers({ ...pull, reviewers: ["stranger"] }))).toMatch(/^422/);
  await app.pulls.requestReviewers({ ...pull, reviewers: ["writer", "admin"] });
  await app.pulls.removeRequestedReviewers({ ...pull, reviewers: ["admin"] });
  expect(events().slice(-2)).toEqual(["pull_request.review_requested", "pull_request.review_request_removed"]);
  expect((await read()).reviewRequests.nodes).toEqual([{ requestedReviewer: { login: "writer" } }]);
  await writer.pulls.createReview({ ...pull, event: "APPROVE" });
  expect((await app.pulls.listRequestedReviewers(pull)).data.users).toEqual([]);
});

test("one request answers and resolves many threads, and reacts to their review", async () => {
  const { app, writer, pull, read } = await withPull();
  const comments = [1, 2, 3].map((line) => ({ path: "a", line, body: "why?" }));
  const { data: review } = await writer.pulls.createReview({ ...pull, event: "COMMENT", body: "Some", comments });
  const steps = (await read()).reviewThreads.nodes.map(
    ({ id }, n) => `
      a${n}: addPullRequestReviewThreadReply(input: { pullRequestReviewThreadId: "${id}", body: "done ${n}" }) { comment { state viewerDidAuthor } }
      r${n}: resolveReviewThread(input: { threadId: "${id}" }) { thread { id } }`,
  );
  const answer = await app.graphql(`mutation { ${steps.join("")}
    addReaction(input: { subjectId: "${review.node_id}", content: EYES }) { reaction { content } } }`);
  expect(answer.a2.comment).toEqual({ state: "SUBMITTED", viewerDidAuthor: true });
  await writer.pulls.updateReview({ ...pull, review_id: review.id, body: "Three" });
  expect((await read()).reviewThreads.nodes.map((it) => [it.isResolved, it.comments.nodes[1].body])).toEqual(
    [0, 1, 2].map((n) => [true, `done ${n}`]),
  );
  const { node } = await app.graphql(`{ node: repository(owner: "acme", name: "app") { pullRequest(number: 1) {
    reviews(first: 1) { nodes { body editor { login } reactionGroups { content viewerHasReacted } } } } } }`);
  const [first] = node.pullRequest.reviews.nodes;
  expect([first.body, first.editor.login, reacted(first)]).toEqual(["Three", "writer", ["EYES"]]);
});

test("a request for changes blocks until dismissed, and a push dismisses an approval", async () => {
  const { app, admin, writer, reader, pull, protect, push, events } = await withPull();
  await protect({
    type: "pull_request",
    parameters: {
      required_approving_review_count: 1,
      dismiss_stale_reviews_on_push: true,
      require_last_push_approval: false,
      require_code_owner_review: false,
      required_review_thread_resolution: false,
    },
  });
  const standing = async () => {
    const { repository } = await app.graphql(
      `{ repository(owner: "acme", name: "app") { pullRequest(number: 1) { reviewDecision mergeStateStatus } } }`,
    );
    return Object.values(repository.pullRequest);
  };
  await admin.pulls.createReview({ ...pull, event: "APPROVE" });
  const { data } = await writer.pulls.createReview({ ...pull, event: "REQUEST_CHANGES", body: "No" });
  expect(await standing()).toEqual(["CHANGES_REQUESTED", "BLOCKED"]);
  const dismiss = (client) => client.pulls.dismissReview({ ...pull, review_id: data.id, message: "Fixed" });
  expect(await refusal(dismiss(reader))).toMatch(/^403/);
  expect((await dismiss(app)).data.state).toBe("DISMISSED");
  expect(await refusal(dismiss(app))).toMatch(/^422/);
  expect(await standing()).toEqual(["APPROVED", "CLEAN"]);
  await push("topic", { b: "" });
  expect(await standing()).toEqual(["REVIEW_REQUIRED", "BLOCKED"]);
  expect(events().filter((name) => name === "pull_request_review.dismissed")).toHaveLength(2);
});
