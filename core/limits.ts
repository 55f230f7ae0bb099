const KiB = 1024;
const MiB = 1024 * KiB;

/** Every bound on input. docs/limits.md lists them for users. */
export const LIMITS = {
  /** An issue's body or a comment. GitHub takes no more. */
  postChars: 65_536,
  configBytes: 64 * KiB,
  /** Files that one config may reach through `_extends`. */
  extendsDepth: 5,
  yamlDepth: 32,
  yamlAliases: 100,
  /** Characters that a YAML file may stand for once its aliases are written out. */
  yamlChars: MiB,
  globChars: 500,
  /** What the braces of one glob may stand for. */
  globAlternatives: 32,
  agentBytes: 256 * KiB,
  /** For one repository's own agent files, and again for its imported ones. */
  agentFiles: 1_000,
  allAgentBytes: 16 * MiB,
  skillFiles: 100,
  skillBytes: MiB,
  allSkillFiles: 1_000,
  allSkillBytes: 8 * MiB,
  /** In one repository. A hub that starts gives each a pass, from 5,000 requests an hour. */
  openQuests: 500,
  tasks: 100,
  /** With those that replanning dropped. */
  tasksEver: 300,
  /** Times that the lead is called back for failed tasks before a person is. */
  replans: 2,
  criteria: 30,
  findings: 100,
  titleChars: 200,
  /** A description, summary or finding is cut here, so that a long one is never a reason to lose the work. */
  textChars: 8_000,
  /** A report-only task's result, or a skill that an agent proposes. */
  reportChars: 40_000,
  /** At a time, and in a quest's life. */
  spawnedAgents: 20,
  spawnedEver: 100,
  /** A message, question or answer. */
  letterChars: 4_000,
  askSeconds: 600,
  skillProposals: 3,
  /** How much of the end of a failed command's output goes back to the agent. */
  outputChars: 12_000,
  changeFiles: 5_000,
  fileBytes: 25 * MiB,
  changeBytes: 50 * MiB,
  /** A change travels as base64 inside JSON. */
  checkpointBytes: 72 * MiB,
  messageBytes: 4 * MiB,
  /** In a worker's message, a tool's arguments or a line of a CLI's output. */
  jsonValues: 50_000,
  jsonDepth: 64,
  activityLines: 12,
  activityChars: 300,
  /** Tries in a row that fail in just the same way, or whose jobs are lost. */
  failures: 3,
  /** For a quest. */
  messages: 500,
  questions: 30,
  spawnRequests: 20,
  filedIssues: 5,
  errands: 10,
  /** What one review comes to in a prompt, and how many failing checks a repair is shown. */
  revisionChars: 60_000,
  ciFailures: 5,
  /** What a label approves beside the issue's own text. Comments count from the newest. */
  discussionComments: 1_000,
  discussionChars: 500_000,
  discussionAuthors: 20,
  linkedIssues: 10,
  attachments: 20,
  attachmentBytes: 25 * MiB,
  allAttachmentBytes: 100 * MiB,
  /** How much of that is in a prompt, in all and of one post, and how many things that were left out are named. */
  promptDiscussionChars: 30_000,
  promptPostChars: 6_000,
  omissions: 20,
  /** For one piece of work. */
  questionsEach: 3,
  leases: 100,
  /** For one agent. */
  updatesAMinute: 30,
  messagesAMinute: 30,
  asksAMinute: 5,
  wakesInTenMinutes: 10,
  askersOfOne: 4,
  askChain: 3,
} as const;
