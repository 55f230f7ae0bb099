const CONNECTION = "first: Int, last: Int, after: String, before: String";

const connection = (name: string, node: string): string =>
  `type ${name} { nodes: [${node}] pageInfo: PageInfo! totalCount: Int! }`;

const mutation = (name: string, input: string, payload: string): string => {
  const type = name.charAt(0).toUpperCase() + name.slice(1);
  return `
    extend type Mutation { ${name}(input: ${type}Input!): ${type}Payload }
    input ${type}Input { clientMutationId: String ${input} }
    type ${type}Payload { clientMutationId: String ${payload} }`;
};

const POST = `
  id: ID! databaseId: Int fullDatabaseId: BigInt url: URI! body: String! author: Actor editor: Actor
  authorAssociation: CommentAuthorAssociation! viewerDidAuthor: Boolean!
  createdAt: DateTime! updatedAt: DateTime! lastEditedAt: DateTime reactionGroups: [ReactionGroup!]`;

const PLACE = `
  path: String! subjectType: PullRequestReviewThreadSubjectType!
  line: Int startLine: Int originalLine: Int originalStartLine: Int`;

const THREAD = `${POST}
  bodyHTML: HTML! number: Int! title: String! closed: Boolean! closedAt: DateTime repository: Repository!
  labels(${CONNECTION}): LabelConnection
  comments(${CONNECTION}): IssueCommentConnection!`;

const EVENT = "id: ID! createdAt: DateTime! actor: Actor";

/** A subset of GitHub's schema: whatever is valid here is valid there. */
export const SCHEMA = `
scalar BigInt
scalar DateTime
scalar GitObjectID
scalar GitRefname
scalar HTML
scalar URI

type Query {
  repository(owner: String!, name: String!): Repository
  viewer: User!
  node(id: ID!): Node
  nodes(ids: [ID!]!): [Node]!
}
interface Node { id: ID! }

input RefUpdate { name: GitRefname! afterOid: GitObjectID! beforeOid: GitObjectID force: Boolean = false }

type Mutation
${mutation("updateRefs", "repositoryId: ID! refUpdates: [RefUpdate!]!", "")}
${mutation("markPullRequestReadyForReview", "pullRequestId: ID!", "pullRequest: PullRequest")}
${mutation("convertPullRequestToDraft", "pullRequestId: ID!", "pullRequest: PullRequest")}
${mutation("createIssue", "repositoryId: ID! title: String! body: String labelIds: [ID!] parentIssueId: ID", "issue: Issue")}
${mutation("updateIssue", "id: ID! title: String body: String labelIds: [ID!] state: IssueState", "issue: Issue")}
${mutation("closeIssue", "issueId: ID! stateReason: IssueClosedStateReason", "issue: Issue")}
${mutation("reopenIssue", "issueId: ID!", "issue: Issue")}
${mutation("addSubIssue", "issueId: ID! subIssueId: ID replaceParent: Boolean", "issue: Issue subIssue: Issue")}
${mutation("removeSubIssue", "issueId: ID! subIssueId: ID!", "issue: Issue subIssue: Issue")}
${mutation("addBlockedBy", "issueId: ID! blockingIssueId: ID!", "issue: Issue blockingIssue: Issue")}
${mutation("removeBlockedBy", "issueId: ID! blockingIssueId: ID!", "issue: Issue blockingIssue: Issue")}
${mutation("resolveReviewThread", "threadId: ID!", "thread: PullRequestReviewThread")}
${mutation("unresolveReviewThread", "threadId: ID!", "thread: PullRequestReviewThread")}
${mutation("addPullRequestReviewThreadReply", "pullRequestReviewThreadId: ID! body: String!", "comment: PullRequestReviewComment")}
${mutation("enqueuePullRequest", "pullRequestId: ID! expectedHeadOid: GitObjectID", "mergeQueueEntry: MergeQueueEntry")}
${mutation("dequeuePullRequest", "id: ID!", "mergeQueueEntry: MergeQueueEntry")}
${mutation("minimizeComment", "subjectId: ID! classifier: ReportedContentClassifiers!", "minimizedComment: Minimizable")}
${mutation("addReaction", "subjectId: ID! content: ReactionContent!", "reaction: Reaction")}

type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! startCursor: String endCursor: String }

interface Actor { login: String! }
interface RepositoryOwner { login: String! }
type Organization implements RepositoryOwner { login: String! }
type User implements Actor & RepositoryOwner { login: String! databaseId: Int }
type Bot implements Actor { login: String! databaseId: Int }

type Repository implements Node {
  id: ID! databaseId: Int name: String! nameWithOwner: String! url: URI! isPrivate: Boolean! isArchived: Boolean!
  visibility: RepositoryVisibility! deleteBranchOnMerge: Boolean! isFork: Boolean!
  mergeCommitAllowed: Boolean! squashMergeAllowed: Boolean! rebaseMergeAllowed: Boolean!
  defaultBranchRef: Ref
  ref(qualifiedName: String!): Ref
  object(expression: String, oid: GitObjectID): GitObject
  mergeQueue(branch: String): MergeQueue
  label(name: String!): Label
  issue(number: Int!): Issue
  pullRequest(number: Int!): PullRequest
  issueOrPullRequest(number: Int!): IssueOrPullRequest
  issues(labels: [String!], states: [IssueState!], orderBy: IssueOrder, ${CONNECTION}): IssueConnection!
  pullRequests(
    headRefName: String, baseRefName: String, labels: [String!], states: [PullRequestState!], orderBy: IssueOrder,
    ${CONNECTION}
  ): PullRequestConnection!
}
enum RepositoryVisibility { PUBLIC PRIVATE INTERNAL }
input IssueOrder { field: IssueOrderField! direction: OrderDirection! }
enum IssueOrderField { CREATED_AT UPDATED_AT }
enum OrderDirection { ASC DESC }

type Ref { name: String! prefix: String! target: GitObject }
interface GitObject { oid: GitObjectID! }
type Commit implements GitObject {
  oid: GitObjectID! message: String! committedDate: DateTime! tree: Tree! statusCheckRollup: StatusCheckRollup
  parents(${CONNECTION}): CommitConnection!
}
type Tree implements GitObject { oid: GitObjectID! entries: [TreeEntry!] }
type TreeEntry { name: String! type: String! mode: Int! oid: GitObjectID! object: GitObject }
type Blob implements GitObject { oid: GitObjectID! byteSize: Int! isBinary: Boolean isTruncated: Boolean! text: String }
type Tag implements GitObject { oid: GitObjectID! }

type StatusCheckRollup { state: StatusState! contexts(${CONNECTION}): StatusCheckRollupContextConnection! }
union StatusCheckRollupContext = CheckRun | StatusContext
enum StatusState { ERROR FAILURE PENDING SUCCESS }
enum CheckStatusState { QUEUED IN_PROGRESS COMPLETED }
enum CheckConclusionState { ACTION_REQUIRED CANCELLED FAILURE NEUTRAL SKIPPED SUCCESS TIMED_OUT }
type CheckRun {
  id: ID! databaseId: Int name: String! status: CheckStatusState! conclusion: CheckConclusionState
  externalId: String detailsUrl: URI title: String summary: String text: String
  startedAt: DateTime completedAt: DateTime checkSuite: CheckSuite!
}
type CheckSuite { databaseId: Int app: App workflowRun: WorkflowRun }
type App { databaseId: Int slug: String! name: String! }
type WorkflowRun { databaseId: Int event: String! }
type StatusContext {
  id: ID! context: String! state: StatusState! description: String targetUrl: URI creator: Actor createdAt: DateTime!
}

type MergeQueue { entries(${CONNECTION}): MergeQueueEntryConnection }
enum MergeQueueEntryState { QUEUED AWAITING_CHECKS MERGEABLE UNMERGEABLE }
type MergeQueueEntry {
  id: ID! position: Int! state: MergeQueueEntryState! enqueuedAt: DateTime! enqueuer: Actor!
  headCommit: Commit baseCommit: Commit pullRequest: PullRequest
}

union IssueOrPullRequest = Issue | PullRequest
enum IssueState { OPEN CLOSED }
enum IssueStateReason { COMPLETED NOT_PLANNED DUPLICATE REOPENED }
enum IssueClosedStateReason { COMPLETED NOT_PLANNED DUPLICATE }
enum PullRequestState { OPEN CLOSED MERGED }
enum MergeableState { MERGEABLE CONFLICTING UNKNOWN }
enum MergeStateStatus { BEHIND BLOCKED CLEAN DIRTY DRAFT UNKNOWN UNSTABLE }
enum PullRequestReviewDecision { APPROVED CHANGES_REQUESTED REVIEW_REQUIRED }
enum CommentAuthorAssociation { COLLABORATOR NONE }

type Issue implements Node {
  ${THREAD}
  state: IssueState! stateReason: IssueStateReason parent: Issue
  subIssues(${CONNECTION}): IssueConnection!
  blockedBy(${CONNECTION}): IssueConnection!
  blocking(${CONNECTION}): IssueConnection!
  closedByPullRequestsReferences(includeClosedPrs: Boolean = false, ${CONNECTION}): PullRequestConnection
  timelineItems(itemTypes: [IssueTimelineItemsItemType!], ${CONNECTION}): IssueTimelineItemsConnection!
}
type PullRequest implements Node {
  ${THREAD}
  state: PullRequestState! isDraft: Boolean! isCrossRepository: Boolean!
  merged: Boolean! mergedAt: DateTime mergeCommit: Commit mergeable: MergeableState!
  mergedBy: Actor mergeStateStatus: MergeStateStatus! reviewDecision: PullRequestReviewDecision
  additions: Int! deletions: Int! changedFiles: Int! isInMergeQueue: Boolean! isMergeQueueEnabled: Boolean!
  commits(${CONNECTION}): PullRequestCommitConnection!
  headRefName: String! headRefOid: GitObjectID! headRef: Ref
  headRepository: Repository headRepositoryOwner: RepositoryOwner maintainerCanModify: Boolean!
  baseRefName: String! baseRefOid: GitObjectID! baseRef: Ref
  reviews(states: [PullRequestReviewState!], ${CONNECTION}): PullRequestReviewConnection
  reviewThreads(${CONNECTION}): PullRequestReviewThreadConnection!
  reviewRequests(${CONNECTION}): ReviewRequestConnection
  timelineItems(itemTypes: [PullRequestTimelineItemsItemType!], ${CONNECTION}): PullRequestTimelineItemsConnection!
  closingIssuesReferences(${CONNECTION}): IssueConnection
}
type PullRequestCommit { commit: Commit! }
type IssueComment implements Node & Minimizable { ${POST} bodyHTML: HTML! isMinimized: Boolean! }
interface Minimizable { isMinimized: Boolean! }
enum ReportedContentClassifiers { ABUSE DUPLICATE OFF_TOPIC OUTDATED RESOLVED SPAM }
type Label { id: ID! name: String! }
enum ReactionContent { THUMBS_UP THUMBS_DOWN LAUGH CONFUSED HEART HOORAY ROCKET EYES }
type Reaction { content: ReactionContent! }
type ReactionGroup { content: ReactionContent! viewerHasReacted: Boolean! }

enum PullRequestReviewState { PENDING COMMENTED APPROVED CHANGES_REQUESTED DISMISSED }
enum PullRequestReviewThreadSubjectType { LINE FILE }
enum PullRequestReviewCommentState { PENDING SUBMITTED }
enum DiffSide { LEFT RIGHT }
type PullRequestReview {
  ${POST}
  state: PullRequestReviewState! submittedAt: DateTime authorCanPushToRepository: Boolean! commit: Commit
  comments(${CONNECTION}): PullRequestReviewCommentConnection!
}
type PullRequestReviewThread {
  ${PLACE}
  id: ID! diffSide: DiffSide! isResolved: Boolean! isOutdated: Boolean! resolvedBy: User
  comments(${CONNECTION}): PullRequestReviewCommentConnection!
}
type PullRequestReviewComment {
  ${POST} ${PLACE}
  state: PullRequestReviewCommentState! diffHunk: String! outdated: Boolean! originalCommit: Commit
  replyTo: PullRequestReviewComment pullRequestReview: PullRequestReview
}
union RequestedReviewer = User | Bot
type ReviewRequest { requestedReviewer: RequestedReviewer }

enum IssueTimelineItemsItemType {
  ISSUE_COMMENT LABELED_EVENT UNLABELED_EVENT RENAMED_TITLE_EVENT CLOSED_EVENT REOPENED_EVENT
  SUB_ISSUE_ADDED_EVENT SUB_ISSUE_REMOVED_EVENT PARENT_ISSUE_ADDED_EVENT PARENT_ISSUE_REMOVED_EVENT
  BLOCKED_BY_ADDED_EVENT BLOCKED_BY_REMOVED_EVENT BLOCKING_ADDED_EVENT BLOCKING_REMOVED_EVENT
}
union IssueTimelineItems = IssueComment | LabeledEvent | UnlabeledEvent | RenamedTitleEvent | ClosedEvent | ReopenedEvent
  | SubIssueAddedEvent | SubIssueRemovedEvent | ParentIssueAddedEvent | ParentIssueRemovedEvent
  | BlockedByAddedEvent | BlockedByRemovedEvent | BlockingAddedEvent | BlockingRemovedEvent
enum PullRequestTimelineItemsItemType { RENAMED_TITLE_EVENT }
union PullRequestTimelineItems = RenamedTitleEvent
type LabeledEvent { ${EVENT} label: Label! }
type UnlabeledEvent { ${EVENT} label: Label! }
type RenamedTitleEvent { ${EVENT} previousTitle: String! currentTitle: String! }
type ClosedEvent { ${EVENT} stateReason: IssueStateReason }
type ReopenedEvent { ${EVENT} }
type SubIssueAddedEvent { ${EVENT} subIssue: Issue }
type SubIssueRemovedEvent { ${EVENT} subIssue: Issue }
type ParentIssueAddedEvent { ${EVENT} parent: Issue }
type ParentIssueRemovedEvent { ${EVENT} parent: Issue }
type BlockedByAddedEvent { ${EVENT} blockingIssue: Issue }
type BlockedByRemovedEvent { ${EVENT} blockingIssue: Issue }
type BlockingAddedEvent { ${EVENT} blockedIssue: Issue }
type BlockingRemovedEvent { ${EVENT} blockedIssue: Issue }

${connection("CommitConnection", "Commit")}
${connection("PullRequestCommitConnection", "PullRequestCommit")}
${connection("StatusCheckRollupContextConnection", "StatusCheckRollupContext")}
${connection("MergeQueueEntryConnection", "MergeQueueEntry")}
${connection("IssueConnection", "Issue")}
${connection("PullRequestConnection", "PullRequest")}
${connection("PullRequestReviewConnection", "PullRequestReview")}
${connection("PullRequestReviewThreadConnection", "PullRequestReviewThread")}
${connection("PullRequestReviewCommentConnection", "PullRequestReviewComment")}
${connection("ReviewRequestConnection", "ReviewRequest")}
${connection("LabelConnection", "Label")}
${connection("IssueCommentConnection", "IssueComment")}
${connection("PullRequestTimelineItemsConnection", "PullRequestTimelineItems")}
${connection("IssueTimelineItemsConnection", "IssueTimelineItems")}
`;
