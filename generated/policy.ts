// Generated from crates/policy/src/lib.rs by `npm run generate`.

/**
 * What happens to a call, loosest first.
 *
 * This interface was referenced by `Policy`'s JSON-Schema
 * via the `definition` "Lane".
 */
export type Lane = "read" | "allow" | "confirm" | "deny";

/**
 * Which tool calls pass, which wait for approval, and which never run.
 */
export interface Policy {
  /**
   * Where an editor finds this schema.
   */
  $schema?: string;
  /**
   * How long an approval lasts. Default: 60.
   */
  approvalSeconds?: number;
  /**
   * People by name, each with one or more public keys. With any, only their signatures approve.
   */
  approvers?: {
    /**
     * A string, or a list of them.
     */
    [k: string]: string | readonly string[];
  };
  /**
   * How long audit entries are kept. Default: for ever in a durable store, and as long as
   * requests are remembered in the memory store.
   */
  auditSeconds?: number;
  /**
   * Bounds on the arguments of one call.
   */
  limits?: Limits;
  /**
   * Requests that may wait in one scope. Default: 100, and no limit for calls with no scope.
   */
  maxPending?: number;
  /**
   * How long a finished request is remembered. Default: 86400.
   */
  rememberSeconds?: number;
  /**
   * How long a request waits for a decision. Default: 3600.
   */
  requestSeconds?: number;
  /**
   * Tools by name or glob. An exact name beats a glob; among globs the strictest answer wins.
   */
  tools?: {
    /**
     * A word such as `"confirm"`, or the full object.
     */
    [k: string]: Lane | ToolPolicy;
  };
  /**
   * The lane of a tool that is not listed. Default: deny.
   */
  unknown?: "confirm" | "deny";
}
/**
 * Bounds on the arguments of one call.
 *
 * This interface was referenced by `Policy`'s JSON-Schema
 * via the `definition` "Limits".
 */
export interface Limits {
  /**
   * Size of the arguments as canonical JSON. Default: 16 MiB.
   */
  bytes?: number;
  /**
   * Levels of nested lists and objects. Default: 128.
   */
  depth?: number;
}
/**
 * The entry of one tool, or of the tools that a glob matches.
 *
 * This interface was referenced by `Policy`'s JSON-Schema
 * via the `definition` "ToolPolicy".
 */
export interface ToolPolicy {
  /**
   * How long an approval for this tool lasts.
   */
  approvalSeconds?: number;
  /**
   * Who may approve. Default: all of the policy's approvers.
   */
  approvers?: readonly string[];
  /**
   * The argument to inspect. Default: `command` for shell, `sql` for sql, `query` for graphql.
   */
  arg?: string;
  /**
   * Shell: more commands, word by word. A last `*` stands for any arguments.
   */
  commands?: {
    /**
     * The lanes in which a command runs without approval.
     */
    [k: string]: "read" | "allow";
  };
  /**
   * For `confirmgate mcp`: the digest of the definition that was accepted. Any other needs confirmation.
   */
  definition?: string;
  /**
   * SQL: whose syntax and functions apply.
   */
  dialect?: "postgres" | "mysql" | "sqlite";
  /**
   * HTTP: endpoints whose lane differs from what their method suggests.
   */
  endpoints?: readonly Endpoint[];
  /**
   * HTTP: URLs of GraphQL endpoints, whose queries are reads.
   */
  graphql?: readonly string[];
  /**
   * HTTP: the only hosts that may be reached. A private host listed here needs no approval.
   */
  hosts?: readonly string[];
  /**
   * Arguments that the inspector does not know and that cannot change what the call does.
   */
  ignoreArgs?: readonly string[];
  /**
   * Looks inside the call. Its answer is a floor that no rule can loosen.
   */
  inspect?: "http" | "shell" | "sql" | "graphql";
  /**
   * The lane when no rule matches. Default: confirm, or the inspector's answer.
   */
  lane?: Lane;
  /**
   * Allowed calls per hour and scope before the gate asks. Default: 20.
   */
  maxPerHour?: number;
  /**
   * HTTP: loopback or private hosts that may be read without approval.
   */
  privateHosts?: readonly string[];
  /**
   * Shell: more paths that need confirmation to name, and that the sandbox hides.
   */
  protectedPaths?: readonly string[];
  /**
   * How many of them must. Default: 1.
   */
  quorum?: number;
  /**
   * The same allowed action may run again without approval. Default: false.
   */
  repeatable?: boolean;
  /**
   * How long a request for this tool waits for a decision.
   */
  requestSeconds?: number;
  /**
   * Fields whose values the approver must type.
   */
  retype?: string | readonly string[];
  /**
   * Among the rules that match, the strictest wins.
   */
  rules?: readonly Rule[];
  /**
   * Shell: what `confirmgate/sandbox` lets a command reach.
   */
  sandbox?: Sandbox;
  /**
   * Shell: globs of directories whose configuration may be used, besides the one that the tool starts in.
   */
  trustedDirectories?: readonly string[];
  /**
   * HTTP, in the browser extension: the hosts to which a page may open a WebSocket.
   */
  webSockets?: readonly string[];
}
/**
 * URLs whose lane differs from what their method suggests.
 *
 * This interface was referenced by `Policy`'s JSON-Schema
 * via the `definition` "Endpoint".
 */
export interface Endpoint {
  /**
   * The lane of a request that matches.
   */
  lane: Lane;
  /**
   * Required for the read and allow lanes. Default: every method.
   */
  method?: string | readonly string[];
  /**
   * Shown to the model and the approver.
   */
  reason?: string;
  /**
   * Such as `https://api.example.test/search/*`. A query names parameters that must be present.
   */
  url: string;
}
/**
 * A lane for the calls whose arguments meet some conditions.
 *
 * This interface was referenced by `Policy`'s JSON-Schema
 * via the `definition` "Rule".
 */
export interface Rule {
  /**
   * For a confirm rule: who must approve, on top of what the tool demands. Default: the tool's approvers.
   */
  approvers?: readonly string[];
  /**
   * The lane of a call that matches.
   */
  lane: Lane;
  /**
   * For an allow rule: calls per hour and scope before the gate asks.
   */
  maxPerHour?: number;
  /**
   * For a confirm rule: how many of them must.
   */
  quorum?: number;
  /**
   * Shown to the model and the approver.
   */
  reason?: string;
  /**
   * For an allow rule: the same action may run again without approval.
   */
  repeatable?: boolean;
  /**
   * For a confirm rule: fields whose values the approver must type.
   */
  retype?: string | readonly string[];
  /**
   * Conditions by argument, all of which must hold. `order.to` names a nested argument.
   */
  when: {
    /**
     * A word such as `"confirm"`, or the full object.
     */
    [k: string]: "any" | Condition;
  };
}
/**
 * Tests on one argument, all of which must hold. On a list they test its items.
 *
 * This interface was referenced by `Policy`'s JSON-Schema
 * via the `definition` "Condition".
 */
export interface Condition {
  /**
   * One e-mail address at one of these domains. `*.example.test` stands for subdomains.
   */
  emailDomain?: string | readonly string[];
  /**
   * This very string, number or boolean.
   */
  equals?: boolean | number | string;
  /**
   * `*` is any text and `?` is one character. One of the patterns must match the whole string.
   */
  glob?: string | readonly string[];
  /**
   * Characters of a string, or items of a list.
   */
  length?: {
    /**
     * The longest that passes.
     */
    max?: number;
    /**
     * The shortest that passes.
     */
    min?: number;
  };
  /**
   * The highest number that passes.
   */
  max?: number;
  /**
   * The lowest number that passes.
   */
  min?: number;
  /**
   * A value that fails this condition.
   */
  not?: Condition;
  /**
   * One of these.
   *
   * Items: A value that an argument is compared with.
   */
  oneOf?: readonly (boolean | number | string)[];
  /**
   * A path that stays inside one of these directories.
   */
  pathUnder?: string | readonly string[];
  /**
   * An http or https URL at one of these hosts.
   */
  urlHost?: string | readonly string[];
}
/**
 * What `confirmgate/sandbox` lets a command reach. Relative paths start at its directory.
 *
 * This interface was referenced by `Policy`'s JSON-Schema
 * via the `definition` "Sandbox".
 */
export interface Sandbox {
  /**
   * Whether an approved or allowed command may use the network.
   */
  network?: boolean;
  /**
   * Paths that every command may read, besides its directory and the system's programs.
   */
  readable?: readonly string[];
  /**
   * Paths that an approved or allowed command may write.
   */
  writable?: readonly string[];
}
