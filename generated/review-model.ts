// Generated from src/review/model.rs by `npm run generate`.

/**
 * Everything that an approver needs to decide on a request. Every string in it is safe to print: a
 * character that cannot be seen is spelt as a mark such as `⟦U+202E⟧`. Only values hold line breaks.
 */
export interface Review {
  /**
   * When it began to wait, in Unix milliseconds.
   */
  createdAt: number;
  /**
   * The digest of the action, which a decision has to repeat.
   */
  digest: string;
  /**
   * What the changes of the fields are measured from.
   */
  earlier?: EarlierRequest;
  /**
   * Whether an approver may change the arguments.
   */
  editable: boolean;
  /**
   * When it stops waiting.
   */
  expiresAt: number;
  /**
   * Every argument.
   */
  fields: readonly ReviewField[];
  /**
   * The target, or the start of the first fields.
   */
  headline: string;
  /**
   * The request's id.
   */
  id: string;
  /**
   * By the gate's clock, when this was made.
   */
  millisecondsLeft: number;
  /**
   * What the agent says that the action is for. Nothing has checked it.
   */
  purpose?: string;
  /**
   * All of them must be met by signatures.
   */
  quorums: readonly ReviewQuorum[];
  /**
   * The latest execution of this exact action in this scope.
   */
  ran?: {
    /**
     * When, in Unix milliseconds.
     */
    at: number;
    /**
     * `done`, `failed` or `unknown`.
     */
    outcome: string;
  };
  /**
   * Why the gate asks.
   */
  reason: string;
  /**
   * How many more people must approve.
   */
  remaining: number;
  /**
   * On whose behalf the agent acts.
   */
  requester?: string;
  /**
   * What `approve` needs as `typed`.
   *
   * Items: A value that the approver must type.
   */
  retype: {
    /**
     * The key in `typed`.
     */
    field: string;
    /**
     * What to ask them.
     */
    prompt: string;
  }[];
  /**
   * The place in the policy that asks.
   */
  rule: string;
  /**
   * The conversation or task that the call belongs to.
   */
  scope?: string;
  /**
   * The method and the whole URL, of a tool that the HTTP inspector reads.
   */
  target?: string;
  /**
   * The tool's name.
   */
  tool: string;
  /**
   * What to look at twice.
   */
  warnings: readonly ReviewWarning[];
}
/**
 * The request that this one is compared with.
 *
 * This interface was referenced by `Review`'s JSON-Schema
 * via the `definition` "EarlierRequest".
 */
export interface EarlierRequest {
  /**
   * When, in Unix milliseconds.
   */
  at: number;
  /**
   * What became of it.
   */
  fate: "approved" | "rejected" | "edited";
  /**
   * A sentence that says who did what, and how many fields differ.
   */
  message: string;
  /**
   * Fields that it had and this one lacks.
   *
   * Items: A field that only the earlier request had.
   */
  removed: {
    /**
     * The start of its value.
     */
    before: string;
    /**
     * Its path.
     */
    path: string;
  }[];
}
/**
 * One value of the arguments.
 *
 * This interface was referenced by `Review`'s JSON-Schema
 * via the `definition` "ReviewField".
 */
export interface ReviewField {
  /**
   * The start of the earlier value, if it changed.
   */
  before?: string;
  /**
   * How it differs from the earlier request, if it does.
   */
  change?: "added" | "changed";
  /**
   * For a long value, what to show until it is opened.
   */
  fold?: {
    /**
     * The start of the value.
     */
    preview: string;
    /**
     * Such as `4,600 more characters, 31 more lines`.
     */
    rest: string;
  };
  /**
   * What the value is, where its text would not tell: such as `empty`.
   */
  note?: string;
  /**
   * Such as `order.lines[0].sku`.
   */
  path: string;
  /**
   * The value is or holds a secret, which is masked unless the review was made with `reveal`.
   */
  secret: boolean;
  /**
   * The whole value.
   */
  value: string;
}
/**
 * A number of signatures that the request needs.
 *
 * This interface was referenced by `Review`'s JSON-Schema
 * via the `definition` "ReviewQuorum".
 */
export interface ReviewQuorum {
  /**
   * Who may sign. The requester is not among them.
   */
  approvers: readonly string[];
  /**
   * How many people must sign.
   */
  needed: number;
  /**
   * Who has.
   */
  signed: readonly string[];
}
/**
 * Something that the approver should look at twice.
 *
 * This interface was referenced by `Review`'s JSON-Schema
 * via the `definition` "ReviewWarning".
 */
export interface ReviewWarning {
  /**
   * The path of the field that it is about.
   */
  field?: string;
  /**
   * What it is about.
   */
  kind:
    | "already_ran"
    | "may_have_run"
    | "already_rejected"
    | "hidden_characters"
    | "look_alike"
    | "misleading_link"
    | "repeated_field"
    | "more";
  /**
   * One or two sentences.
   */
  message: string;
}
/**
 * A request's line in a list. It is never enough to decide on.
 *
 * This interface was referenced by `Review`'s JSON-Schema
 * via the `definition` "RequestSummary".
 */
export interface RequestSummary {
  /**
   * When it began to wait, in Unix milliseconds.
   */
  createdAt: number;
  /**
   * The digest of the action, which a decision has to repeat.
   */
  digest: string;
  /**
   * When it stops waiting.
   */
  expiresAt: number;
  /**
   * The target, or the start of the first fields.
   */
  headline: string;
  /**
   * The request's id.
   */
  id: string;
  /**
   * By the gate's clock, when this was made.
   */
  millisecondsLeft: number;
  /**
   * How many more people must approve.
   */
  remaining: number;
  /**
   * On whose behalf the agent acts.
   */
  requester?: string;
  /**
   * The conversation or task that the call belongs to.
   */
  scope?: string;
  /**
   * The method and the whole URL, of a tool that the HTTP inspector reads.
   */
  target?: string;
  /**
   * The tool's name.
   */
  tool: string;
}
