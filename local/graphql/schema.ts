const CONNECTION = "first: Int, last: Int, after: String, before: String";

const connection = (name: string, node: string): string =>
  `type ${name} { nodes: [${node}] pageInfo: PageInfo! totalCount: Int! }`;

const POST = `
  id: ID! databaseId: Int fullDatabaseId: BigInt url: URI! body: String! author: Actor editor: Actor
  authorAssociation: CommentAuthorAssociation! viewerDidAuthor: Boolean!
  createdAt: DateTime! updatedAt: DateTime! lastEditedAt: DateTime`;

const THREAD = `${POST}
  number: Int! title: String! closed: Boolean! closedAt: DateTime
  labels(${CONNECTION}): LabelConnection
  comments(${CONNECTION}): IssueCommentConnection!`;

const EVENT = "id: ID! createdAt: DateTime! actor: Actor";

/** A subset of GitHub's schema: whatever is valid here is valid there. */
export const SCHEMA = `
scalar BigInt
scalar DateTime
scalar GitObjectID
scalar URI

type Query {
  repository(owner: String!, name: String!): Repository
  viewer: User!
}

type Mutation {
  markPullRequestReadyForReview(input: MarkPullRequestReadyForReviewInput!): MarkPullRequestReadyForReviewPayload
  convertPullRequestToDraft(input: ConvertPullRequestToDraftInput!): ConvertPullRequestToDraftPayload
}
input MarkPullRequestReadyForReviewInput { pullRequestId: ID! }
input ConvertPullRequestToDraftInput { pullRequestId: ID! }
type MarkPullRequestReadyForReviewPayload { pullRequest: PullRequest }
type ConvertPullRequestToDraftPayload { pullRequest: PullRequest }

type PageInfo { hasNextPage: Boolean! hasPreviousPage: Boolean! startCursor: String endCursor: String }

interface Actor { login: String! }
type User implements Actor { login: String! databaseId: Int }
type Bot implements Actor { login: String! databaseId: Int }

type Repository {
  id: ID! databaseId: Int name: String! nameWithOwner: String! url: URI! isPrivate: Boolean! isArchived: Boolean!
  visibility: RepositoryVisibility!
  defaultBranchRef: Ref
  ref(qualifiedName: String!): Ref
  object(expression: String, oid: GitObjectID): GitObject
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
  oid: GitObjectID! message: String! committedDate: DateTime! tree: Tree!
  parents(${CONNECTION}): CommitConnection!
}
type Tree implements GitObject { oid: GitObjectID! entries: [TreeEntry!] }
type TreeEntry { name: String! type: String! mode: Int! oid: GitObjectID! object: GitObject }
type Blob implements GitObject { oid: GitObjectID! byteSize: Int! isBinary: Boolean isTruncated: Boolean! text: String }
type Tag implements GitObject { oid: GitObjectID! }

union IssueOrPullRequest = Issue | PullRequest
enum IssueState { OPEN CLOSED }
enum PullRequestState { OPEN CLOSED MERGED }
enum MergeableState { MERGEABLE CONFLICTING UNKNOWN }
enum CommentAuthorAssociation { COLLABORATOR NONE }

type Issue {
  ${THREAD}
  state: IssueState!
  timelineItems(itemTypes: [IssueTimelineItemsItemType!], ${CONNECTION}): IssueTimelineItemsConnection!
}
type PullRequest {
  ${THREAD}
  state: PullRequestState! isDraft: Boolean! isCrossRepository: Boolean!
  merged: Boolean! mergedAt: DateTime mergeCommit: Commit mergeable: MergeableState!
  headRefName: String! headRefOid: GitObjectID! headRef: Ref
  baseRefName: String! baseRefOid: GitObjectID! baseRef: Ref
}
type IssueComment { ${POST} }
type Label { id: ID! name: String! }

enum IssueTimelineItemsItemType {
  ISSUE_COMMENT LABELED_EVENT UNLABELED_EVENT RENAMED_TITLE_EVENT CLOSED_EVENT REOPENED_EVENT
}
union IssueTimelineItems = IssueComment | LabeledEvent | UnlabeledEvent | RenamedTitleEvent | ClosedEvent | ReopenedEvent
type LabeledEvent { ${EVENT} label: Label! }
type UnlabeledEvent { ${EVENT} label: Label! }
type RenamedTitleEvent { ${EVENT} previousTitle: String! currentTitle: String! }
type ClosedEvent { ${EVENT} }
type ReopenedEvent { ${EVENT} }

${connection("CommitConnection", "Commit")}
${connection("IssueConnection", "Issue")}
${connection("PullRequestConnection", "PullRequest")}
${connection("LabelConnection", "Label")}
${connection("IssueCommentConnection", "IssueComment")}
${connection("IssueTimelineItemsConnection", "IssueTimelineItems")}
`;
