// Generated from src/protocol/ by `npm run generate`.

/**
 * A call of the gate. Each ends in one [`Answer`](super::Answer).
 */
export type Call =
  | {
      run: RunCall;
    }
  | {
      finish: {
        /**
         * The kind of error that was thrown, without its message.
         */
        error?: string | undefined;
        /**
         * How it ended.
         */
        result: "done" | "failed" | "suspended";
        /**
         * From the answer `execute`.
         */
        ticket: Uint8Array;
      };
    }
  | {
      challenge: Ballot;
    }
  | {
      approve: Ballot;
    }
  | {
      edit: {
        /**
         * Who edits what.
         */
        ballot: Ballot;
        /**
         * The arguments are the output of the schema that the request's own call had.
         */
        isParsed: boolean;
        /**
         * The request's tool.
         */
        tool: string;
      };
    }
  | {
      reject: {
        /**
         * Who rejects it.
         */
        by: string;
        /**
         * The request.
         */
        id: string;
        /**
         * The model reads it.
         */
        reason?: string | undefined;
      };
    }
  | {
      withdraw: {
        /**
         * The request.
         */
        id: string;
        /**
         * The audit keeps it.
         */
        reason: string;
      };
    }
  | {
      resolve: {
        /**
         * The operator.
         */
        by: string;
        /**
         * The request.
         */
        id: string;
        /**
         * Whether the action took effect.
         */
        isDone: boolean;
        /**
         * The audit keeps it.
         */
        note?: string | undefined;
      };
    }
  | {
      find: {
        /**
         * The call's id.
         */
        callId: string;
        /**
         * The call's scope.
         */
        scope: string;
      };
    }
  | {
      request: {
        /**
         * The request.
         */
        id: string;
      };
    }
  | {
      view: {
        /**
         * The answer is `nothing` unless the request matches.
         */
        filter: Filter;
        /**
         * The request.
         */
        id: string;
      };
    }
  | {
      summarize: {
        /**
         * The answer is `nothing` unless the request matches.
         */
        filter: Filter;
        /**
         * The request.
         */
        id: string;
      };
    }
  | {
      review: {
        /**
         * The request.
         */
        id: string;
        /**
         * Whether secrets are shown.
         */
        reveal: boolean;
      };
    }
  | {
      setRetention: {
        /**
         * Without it, they are kept for ever.
         */
        auditSeconds?: number | undefined;
        /**
         * Who changes it.
         */
        by: string;
      };
    }
  | "flush"
  | "wake";
/**
 * Why a call was blocked or refused. The names are part of the public API.
 */
export type Code =
  | "unknown_tool"
  | "denied"
  | "invalid_action"
  | "too_large"
  | "malformed_token"
  | "bad_signature"
  | "unknown_token"
  | "action_mismatch"
  | "expired"
  | "already_used"
  | "rejected"
  | "invalid_policy"
  | "invalid_option"
  | "weak_secret"
  | "wrong_secret"
  | "unknown_request"
  | "not_pending"
  | "digest_mismatch"
  | "signature_required"
  | "not_an_approver"
  | "typed_mismatch"
  | "not_editable"
  | "not_unknown"
  | "store_failed"
  | "store_corrupt"
  | "core_failed";
/**
 * One message to the JSON binding. The JavaScript binding has a method for each.
 */
export type Message =
  | {
      configure: Config;
    }
  | {
      call: {
        /**
         * The call.
         */
        call: Call;
        /**
         * Any number that no call under way has.
         */
        id: number;
        /**
         * Unix time in milliseconds.
         */
        now: number;
      };
    }
  | {
      reply: {
        /**
         * The effect's number.
         */
        id: number;
        /**
         * Unix time in milliseconds.
         */
        now: number;
        /**
         * What the store gave.
         */
        reply: StoreReply;
      };
    }
  | {
      query: Query;
    };
/**
 * What a store gave.
 */
export type StoreReply =
  | {
      rows: ((Row | undefined) | undefined)[];
    }
  | "stored"
  | "conflict"
  | {
      moved: ChainEnd;
    }
  | {
      found: string[];
    }
  | {
      pruned: boolean;
    }
  | {
      oldest: OldEntry[];
    }
  | {
      failed: string;
    };
/**
 * A question. Its answer is the [`QueryReply`] of the same name.
 */
export type Query =
  | {
      settings: {};
    }
  | {
      isIdle: {};
    }
  | {
      classify: string;
    }
  | {
      digest: string;
    }
  | {
      checkArgs: {};
    }
  | {
      laneOf: string;
    }
  | {
      checkTools: string[];
    }
  | {
      confinement: string;
    }
  | {
      protects: {
        /**
         * The path.
         */
        path: string;
        /**
         * The tool.
         */
        tool: string;
      };
    }
  | {
      guard: {
        /**
         * What the hook knows.
         */
        facts: GuardFacts;
        /**
         * The agent's tool.
         */
        tool: string;
      };
    }
  | {
      labels: Filter;
    }
  | {
      checkpoint: Chain[];
    }
  | {
      verifyBegin: {
        /**
         * The store's chains from before any entry is read.
         */
        chains: Chain[];
        /**
         * The text of a checkpoint that was kept elsewhere.
         */
        checkpoint?: string | undefined;
        /**
         * The entries come from a copy, and not from the store.
         */
        isCopy: boolean;
      };
    }
  | {
      verifyEntries: {
        /**
         * The entries.
         */
        entries: string[];
        /**
         * The verification.
         */
        id: number;
      };
    }
  | {
      verifyEnd: {
        /**
         * The store's chains from after the entries were read.
         */
        chains: Chain[];
        /**
         * The verification.
         */
        id: number;
      };
    }
  | {
      describeRequest: HttpRequest;
    }
  | {
      redirect: {
        /**
         * What answered it.
         */
        reply: HttpReply;
        /**
         * What was sent.
         */
        request: HttpRequest;
      };
    }
  | {
      addressFloor: {
        /**
         * Where its host leads.
         */
        addresses: string[];
        /**
         * The request's URL.
         */
        url: string;
      };
    }
  | {
      followsWithinOrigin: {
        /**
         * The page's origin.
         */
        page: string;
        /**
         * What is to be sent.
         */
        request: HttpRequest;
      };
    }
  | {
      hiddenRedirectFloor: HttpRequest;
    }
  | {
      referrer: {
        /**
         * That page's referrer policy.
         */
        policy: string;
        /**
         * The page that began it.
         */
        source: string;
        /**
         * The URLs that the navigation has had.
         */
        urls: string[];
      };
    }
  | {
      routes: {};
    }
  | {
      settleBoundary: {
        /**
         * The body.
         */
        body: Uint8Array;
        /**
         * Its boundary.
         */
        boundary: string;
      };
    }
  | {
      binaryBody: Uint8Array;
    };
/**
 * The end of a [`Call`](super::Call). By the time that a host gets it, it is durable.
 */
export type Answer =
  | {
      /**
       * The arguments to run on, where they are not the call's own: an edit, or its keys in the order that was shown.
       */
      argsJson?: string;
      /**
       * Set if an approver changed the action.
       */
      edited?: Edited;
      /**
       * The request's id, which is the execution's idempotency key.
       */
      id: string;
      /**
       * `confirm` if a person approved it.
       */
      lane: Lane;
      /**
       * The place of its `started` entry.
       */
      receipt: Receipt;
      status: "execute";
      /**
       * Hand it to the call `finish`.
       */
      ticket: Uint8Array;
    }
  | {
      /**
       * The request's arguments, where they are not the call's own.
       */
      argsJson?: string;
      /**
       * Set if an approver changed the action.
       */
      edited?: Edited;
      /**
       * This call has put the request before its approvers, so they should be told.
       */
      isNew: boolean;
      /**
       * A sentence for the model.
       */
      reason: string;
      /**
       * The request that it waits on.
       */
      request: RequestView;
      status: "pending";
      /**
       * The version of the request's row. A host that waits looks for another.
       */
      version: number;
    }
  | {
      /**
       * Why.
       */
      code: Code;
      /**
       * Set if an approver changed the action.
       */
      edited?: Edited;
      /**
       * With `already_used`, how the one execution ended.
       */
      outcome?: "unknown" | "done" | "failed";
      /**
       * A sentence for the model.
       */
      reason: string;
      status: "blocked";
    }
  | {
      /**
       * The action's digest.
       */
      digest: string;
      /**
       * The lane that the call would take.
       */
      lane: Lane;
      /**
       * Why.
       */
      reason: string;
      /**
       * The place in the policy that decided.
       */
      rule: string;
      status: "dry_run";
    }
  | {
      /**
       * Its arguments.
       */
      argsJson: string;
      /**
       * The edit.
       */
      edit: EditToFollow;
      /**
       * They are the output of the schema already, and so must not be changed by it again.
       */
      isParsed: boolean;
      status: "parse_edit";
    }
  | {
      /**
       * The bytes to sign with Ed25519, or to give a passkey as its challenge.
       */
      message: Uint8Array;
      /**
       * The approver's passkeys.
       */
      passkeys: Passkey[];
      status: "challenge";
    }
  | {
      status: "approved";
      /**
       * It spends the approval.
       */
      token: string;
    }
  | {
      /**
       * How many more.
       */
      remaining: number;
      status: "signed";
    }
  | {
      /**
       * The module's input.
       */
      input: Uint8Array;
      status: "review_input";
    }
  | {
      /**
       * Its id.
       */
      id: string;
      status: "found";
    }
  | {
      /**
       * Its arguments.
       */
      argsJson: string;
      /**
       * The request.
       */
      request: RequestView;
      status: "viewed";
    }
  | {
      /**
       * The request.
       */
      request: RequestView;
      status: "started";
    }
  | {
      status: "nothing";
    }
  | {
      /**
       * The kind of failure.
       */
      code: Code;
      /**
       * Its cause, for a person.
       */
      message: string;
      status: "error";
    };
/**
 * What happens to a call, loosest first.
 */
export type Lane = "read" | "allow" | "confirm" | "deny";
/**
 * The name of a list. A store should treat it as any lower-case word, since a later release may add lists.
 */
export type List = "pending" | "started";
/**
 * What the core asks of its host.
 */
export type Effect =
  | {
      /**
       * How it ended.
       */
      answer: Answer;
      /**
       * The number that the host gave the call.
       */
      call: number;
      kind: "answer";
    }
  | {
      /**
       * The number to reply to.
       */
      id: number;
      kind: "store";
      /**
       * What to do.
       */
      request: StoreRequest;
    }
  | {
      kind: "wakeLater";
      /**
       * The delay.
       */
      milliseconds: number;
    }
  | {
      /**
       * The store has failed, so the timer should not keep the process alive.
       */
      isRetry: boolean;
      kind: "flushLater";
      /**
       * The delay.
       */
      milliseconds: number;
    };
/**
 * One operation on the store.
 */
export type StoreRequest =
  | {
      /**
       * The rows to load.
       */
      keys: string[];
      method: "load";
      /**
       * Whether their arguments are wanted.
       */
      withArgs: boolean;
    }
  | {
      /**
       * What to store.
       */
      commit: Commit;
      method: "commit";
    }
  | {
      method: "recent";
      /**
       * What to look for.
       */
      search: Search;
    }
  | {
      /**
       * Whatever is due by this time may go.
       */
      dueBy: number;
      method: "prune";
    }
  | {
      method: "oldest";
      /**
       * Which entries to give.
       */
      page: OldestPage;
    }
  | {
      /**
       * How far to cut each chain.
       */
      cuts: Cut[];
      method: "cut";
      /**
       * The shard whose entries `oldest` gave.
       */
      shard: number;
    };
/**
 * What the guard says of a call.
 */
export type GuardAnswer =
  | {
      /**
       * Absolute paths.
       */
      paths: string[];
      verdict: "resolve";
    }
  | {
      verdict: "pass";
    }
  | {
      /**
       * Why.
       */
      reason: string;
      verdict: "confirm";
    }
  | {
      /**
       * Why.
       */
      reason: string;
      verdict: "deny";
    };
/**
 * The names of the modules that a host loads on demand.
 */
export type SideModule = "review" | "shell" | "sql";
/**
 * What follows a reply.
 */
export type HttpRedirect =
  | {
      kind: "none";
    }
  | {
      kind: "refused";
      /**
       * Why not.
       */
      reason: string;
    }
  | {
      /**
       * Whether it has the same body, or none.
       */
      keepsBody: boolean;
      kind: "next";
      /**
       * That request.
       */
      request: HttpRequest;
    };
/**
 * The answer to the [`Query`] of the same name.
 */
export type QueryReply =
  | {
      settings: HostSettings;
    }
  | {
      isIdle: boolean;
    }
  | {
      classify: Classification;
    }
  | {
      digest: string;
    }
  | {
      checkArgs: undefined;
    }
  | {
      laneOf: Lane | undefined;
    }
  | {
      checkTools: undefined;
    }
  | {
      confinement: {
        network: boolean;
        readable: string[];
        writable: string[];
      };
    }
  | {
      protects: boolean;
    }
  | {
      guard: GuardAnswer;
    }
  | {
      labels: string[];
    }
  | {
      checkpoint: string;
    }
  | {
      verifyBegin: number;
    }
  | {
      verifyEntries: boolean;
    }
  | {
      verifyEnd: {
        entries: number;
        problem: string | undefined;
      };
    }
  | {
      describeRequest: HttpDescription;
    }
  | {
      redirect: HttpRedirect;
    }
  | {
      /**
       * The caller's own reason to ask or refuse.
       */
      addressFloor: {
        /**
         * The least strict lane that the call may take.
         */
        lane: "confirm" | "deny";
        /**
         * The audit keeps it.
         */
        reason: string;
      } | undefined;
    }
  | {
      followsWithinOrigin: boolean;
    }
  | {
      /**
       * The caller's own reason to ask or refuse.
       */
      hiddenRedirectFloor: {
        /**
         * The least strict lane that the call may take.
         */
        lane: "confirm" | "deny";
        /**
         * The audit keeps it.
         */
        reason: string;
      };
    }
  | {
      referrer: string | undefined;
    }
  | {
      routes: Routes;
    }
  | {
      settleBoundary: {
        body: Uint8Array;
        boundary: string;
      };
    }
  | {
      binaryBody: string | undefined;
    };

/**
 * An approver's say on a request. The id and digest are plain text, so that a malformed one is audited.
 */
export interface Ballot {
  /**
   * The approver.
   */
  by: string;
  /**
   * The digest of what was shown.
   */
  digest: string;
  /**
   * The request.
   */
  id: string;
  /**
   * The signature of the challenge.
   */
  signed?: Signed | undefined;
  /**
   * What the approver typed.
   */
  typed?: Typed[] | undefined;
}
/**
 * A signature. Only a passkey has the last two parts.
 */
export interface Signed {
  /**
   * What the authenticator signed.
   */
  authenticatorData?: Uint8Array | undefined;
  /**
   * What the browser signed.
   */
  clientData?: Uint8Array | undefined;
  /**
   * The signature itself.
   */
  signature: Uint8Array;
}
/**
 * The text that an approver typed for one field.
 */
export interface Typed {
  /**
   * The field's path.
   */
  field: string;
  /**
   * The text.
   */
  text: string;
}
/**
 * A proposed action, with what its host knows of it.
 */
export interface RunCall {
  /**
   * The request that this very call has been waiting on.
   */
  awaited?: string | undefined;
  /**
   * The arguments are what the schema made of this edit, which the answer `parse_edit` named.
   */
  edit?: EditToFollow | undefined;
  /**
   * Why the host has no arguments to send. The core audits the refusal.
   */
  fault?: Fault | undefined;
  /**
   * What the host will execute does not depend on the arguments, so an edit would have no effect.
   */
  ignoresArgs?: boolean;
  /**
   * The host built the action from a real HTTP request.
   */
  isFetch?: boolean;
  /**
   * Only open or find the request. Any answer but a wait is `nothing`, and changes nothing.
   */
  onlyHold?: boolean;
  /**
   * What the caller passed.
   */
  options?: RunOptions;
  /**
   * The host has a schema that an approver's edit must pass.
   */
  parsesEdits?: boolean;
  /**
   * The tool's name.
   */
  tool: string;
}
/**
 * An approver's edit that takes the place of a call.
 */
export interface EditToFollow {
  /**
   * The request that the edit made.
   */
  id: string;
  /**
   * What the caller is told of it.
   */
  notice: Edited;
}
/**
 * An approver changed the action, and the outcome is that of the changed one.
 */
export interface Edited {
  /**
   * The approver.
   */
  by: string;
  /**
   * A sentence for the model that says what changed.
   */
  reason: string;
}
/**
 * Why some arguments are refused.
 */
export interface Fault {
  /**
   * `invalid_action` or `too_large`.
   */
  code: Code;
  /**
   * What the model is told.
   */
  message: string;
  /**
   * What the audit says in place of a message that may quote an argument.
   */
  redacted?: string | undefined;
}
/**
 * The options of `run` that the core acts on. A host passes them through without knowing them.
 */
export interface RunOptions {
  /**
   * Names one tool call within its scope.
   */
  callId?: string | undefined;
  /**
   * Classifies and audits the call, and runs and spends nothing.
   */
  dryRun?: boolean | undefined;
  /**
   * If this is false, an approver cannot change the arguments.
   */
  editable?: boolean | undefined;
  /**
   * Asks or refuses even where the policy would not.
   */
  floor?: {
    /**
     * The least strict lane that the call may take.
     */
    lane: "confirm" | "deny";
    /**
     * The audit keeps it.
     */
    reason: string;
  } | undefined;
  /**
   * In a scope, the first repeat of an action that has just run is `already_used`, and only the next one asks.
   */
  mayBeRetry?: boolean | undefined;
  /**
   * What the agent says that the action is for. The approver sees it as an unverified claim.
   */
  purpose?: string | undefined;
  /**
   * Who is asking. Where the policy names approvers, this person cannot be one.
   */
  requester?: string | undefined;
  /**
   * One user's conversation or job. An approval is worthless in any other.
   */
  scope?: string | undefined;
  /**
   * Values to mask wherever they occur in the arguments, like those of a field named `password`.
   */
  secrets?: readonly string[] | undefined;
  /**
   * The token that `approve` gave.
   */
  token?: string | undefined;
}
/**
 * Narrows a list to the requests or entries that have exactly these values.
 */
export interface Filter {
  /**
   * Who asked.
   */
  requester?: string | undefined;
  /**
   * The conversation or job.
   */
  scope?: string | undefined;
  /**
   * The tool's name.
   */
  tool?: string | undefined;
}
/**
 * A chain as a store holds it.
 */
export interface Chain {
  /**
   * Marks the last entry that was cut, if any was.
   */
  cut?: Uint8Array | undefined;
  /**
   * Marks its last entry.
   */
  head: Uint8Array;
  /**
   * Its name.
   */
  name: string;
}
/**
 * A chain that a gate may append to.
 */
export interface ChainEnd {
  /**
   * 1 to 64 letters, digits and hyphens.
   */
  chain: string;
  /**
   * Its head, unless it is new.
   */
  head?: Uint8Array | undefined;
}
/**
 * What a gate is made from.
 */
export interface Config {
  /**
   * The gate's own directory, which is a protected path.
   */
  home?: string | undefined;
  /**
   * From this size of arguments, the host's SHA-256 is the faster one.
   */
  hostHashFrom?: number | undefined;
  /**
   * The policy as JSON text.
   */
  policy: string;
  /**
   * The variables of the environment that hold the gate's secrets.
   */
  secretVariables?: string[];
  /**
   * The key ring, newest first.
   */
  secrets: Uint8Array[];
  /**
   * What the core has to know of the store.
   */
  store: StoreTraits;
  /**
   * What the host knows of the tools that the gate guards.
   */
  tools?: ToolContext | undefined;
}
/**
 * How a store and its host differ from others.
 */
export interface StoreTraits {
  /**
   * The result of a read may wait for the next commit, because the host will act on [`Effect::FlushLater`].
   */
  defersResults?: boolean;
  /**
   * A commit may hold only keys that begin with the same digit.
   */
  sharded?: boolean;
  /**
   * It never leaves the process, so nothing in it is encrypted.
   */
  volatile?: boolean;
}
/**
 * The part of [`Surroundings`] that a host sends as data.
 */
export interface ToolContext {
  /**
   * Where relative paths start, if the host is sure of that.
   */
  directories?: StartDirectories | undefined;
  /**
   * The tools work on the host's file system, whose symbolic links it follows when it is asked.
   */
  followsLinks?: boolean;
  /**
   * The tools' names.
   */
  known?: KnownTools | undefined;
}
/**
 * Where relative paths start. Both are absolute.
 */
export interface StartDirectories {
  /**
   * For those in a call.
   */
  call: string;
  /**
   * For those in the policy.
   */
  policy: string;
}
/**
 * The tools that a host knows its agent to have.
 */
export interface KnownTools {
  /**
   * Those whose entries the host has added to the policy. A pattern of the policy's author can tighten them.
   */
  builtIn?: string[];
  /**
   * Those of them that this agent has under another name.
   */
  counterparts?: Counterpart[];
  /**
   * Tools of other agents that may share the policy.
   */
  foreign?: string[];
  /**
   * There are no others. Without this, only a near miss of a known name is refused.
   */
  isComplete?: boolean;
  /**
   * For a coding agent: what it puts between `mcp`, a server and a tool.
   */
  mcpSeparator?: string | undefined;
  /**
   * Their names.
   */
  names?: string[];
}
/**
 * One tool under two agents' names.
 */
export interface Counterpart {
  /**
   * Another agent's name for it.
   */
  foreign: string;
  /**
   * This agent's.
   */
  own: string;
}
/**
 * What a hook knows of its coding agent and of the machine. Paths are absolute.
 */
export interface GuardFacts {
  /**
   * Where the call runs.
   */
  cwd: string;
  /**
   * The agent's tool that fetches what its arguments name.
   */
  fetchTool?: string | undefined;
  /**
   * What may be read, and not changed.
   */
  ownFiles: string[];
  /**
   * Where each path of [`GuardAnswer::Resolve`] leads, as far as it exists. Absent in the first question.
   */
  resolved?: {
    [k: string]: string;
  } | undefined;
  /**
   * What may be neither read nor changed.
   */
  secrets: string[];
  /**
   * The last steps of the agent's settings, which may not be changed in any folder.
   */
  settings: string[];
  /**
   * The folders that hold those settings for this call, which may not be removed.
   */
  settingsFolders: string[];
  /**
   * The agent's tool that runs commands.
   */
  shellTool: string;
  /**
   * A tool of the policy that has the HTTP inspector.
   */
  urlTool: string;
  /**
   * The user's home directory.
   */
  userHome: string;
}
/**
 * The parts of a reply that can redirect.
 */
export interface HttpReply {
  /**
   * The `Location` header, either decoded or with one character for each byte.
   */
  location?: string | undefined;
  /**
   * The `Referrer-Policy` header.
   */
  referrerPolicy?: string | undefined;
  /**
   * The status code.
   */
  status: number;
}
/**
 * One request, without its body, which stays with the host.
 */
export interface HttpRequest {
  /**
   * In a browser, the Fetch standard's `credentials`, which says whether cookies go along.
   */
  credentials?: string;
  /**
   * Names in lower case, with their values.
   */
  headers: [string, string][];
  /**
   * As it is sent.
   */
  method: string;
  /**
   * The Fetch standard's `mode`. With `same-origin`, no redirect may leave the origin.
   */
  mode?: string;
  /**
   * How many redirects led to it.
   */
  redirects: number;
  /**
   * The URL that the request comes from. The referrer policy says how much of it is sent.
   */
  referrer?: string;
  /**
   * By default, `strict-origin-when-cross-origin`.
   */
  referrerPolicy?: string;
  /**
   * An absolute URL.
   */
  url: string;
}
/**
 * An audit entry with its place in the store. A store that keeps a commit's entries together gives only the last.
 */
export interface OldEntry {
  /**
   * The line of JSON.
   */
  entry: string;
  /**
   * Any text by which the store finds it again.
   */
  id: string;
}
/**
 * The row that another one points at.
 */
export interface NextRow {
  /**
   * Its key.
   */
  key: string;
  /**
   * The row.
   */
  row: Row;
}
/**
 * A row as a store holds it.
 */
export interface Row {
  /**
   * A request's arguments. They may be left out unless they were asked for.
   */
  args?: Uint8Array | undefined;
  /**
   * The row was written as `open` in an earlier epoch, so a later version may be lost. The gate then spends nothing.
   */
  doubted?: boolean | undefined;
  /**
   * Only a store whose server can lose writes, as in a failover, gives this: a name for the time since it last could have.
   */
  epoch?: string | undefined;
  /**
   * The row under its write's `target`. Giving it is optional, and saves a round trip.
   */
  next?: NextRow | undefined;
  /**
   * The value of its last write.
   */
  value: Uint8Array;
  /**
   * It grows with every write. A row that is absent has version 0.
   */
  version: number;
}
/**
 * Names the audit entry that was stored before the action started.
 */
export interface Receipt {
  /**
   * The entry's chain.
   */
  chain: string;
  /**
   * Its place in that chain.
   */
  seq: number;
}
/**
 * A request without its arguments.
 */
export interface RequestView {
  /**
   * The call within that scope.
   */
  callId?: string;
  /**
   * Unix time in milliseconds.
   */
  createdAt: number;
  /**
   * Where the call goes, without credentials or query.
   */
  destination?: string;
  /**
   * Hand this to `approve` once the request has been shown.
   */
  digest: string;
  /**
   * Unix time in milliseconds.
   */
  expiresAt: number;
  /**
   * Names the request in a decision.
   */
  id: string;
  /**
   * What the agent says that the action is for. Nothing has checked it.
   */
  purpose?: string;
  /**
   * Why the gate asks.
   */
  reason: string;
  /**
   * Who asked.
   */
  requester?: string;
  /**
   * The place in the policy that asks.
   */
  rule: string;
  /**
   * The conversation or job.
   */
  scope?: string;
  /**
   * The tool's name.
   */
  tool: string;
}
/**
 * One of an approver's passkeys.
 */
export interface Passkey {
  /**
   * The credential's id in base64url.
   */
  id: string;
  /**
   * The origin at which it was enrolled.
   */
  origin: string;
  /**
   * The relying party.
   */
  rpId: string;
}
/**
 * Audit entries for the end of a chain.
 */
export interface Append {
  /**
   * The head that the chain must have now. Without it, the chain must be new.
   */
  after?: Uint8Array;
  /**
   * Unix time in milliseconds.
   */
  at: number;
  /**
   * The chain's name.
   */
  chain: string;
  /**
   * Lines of JSON, without line feeds.
   */
  entries: string[];
  /**
   * The chain's next head.
   */
  head: Uint8Array;
  /**
   * The place of the last of them in the chain, counted from 1.
   */
  seq: number;
}
/**
 * A condition of a commit.
 */
export interface Check {
  /**
   * The server must still be in the epoch in which the row was loaded.
   */
  epoch?: string;
  /**
   * The row.
   */
  key: string;
  /**
   * The row must still have this version, or be absent if it is 0.
   */
  version: number;
}
/**
 * The policy's answer for an action.
 */
export interface Classification {
  /**
   * What happens to the call.
   */
  lane: Lane;
  /**
   * Why.
   */
  reason: string;
  /**
   * The place in the policy that decided, such as `tools.refund.rules[1]`.
   */
  rule: string;
}
/**
 * A change to store whole or not at all. It may be that of several calls.
 */
export interface Commit {
  /**
   * The audit entries, if there are any.
   */
  audit?: Append;
  /**
   * Every row that was read or is written, in the order of their keys.
   */
  checks: Check[];
  /**
   * For a sharded store, the digit with which every key begins. Otherwise 0.
   */
  shard: number;
  /**
   * At most one for each key. Those that join a list do so in this order.
   */
  writes: Write[];
}
/**
 * The next version of a row.
 */
export interface Write {
  /**
   * Arguments to keep beside the row. Without them, those that it has stay.
   */
  args?: Uint8Array;
  /**
   * The time from which `prune` may drop the arguments. With 0, this write drops them.
   */
  argsUntil: number;
  /**
   * The time from which `prune` may drop the row.
   */
  keepUntil: number;
  /**
   * Hexadecimal digits, and perhaps a letter.
   */
  key: string;
  /**
   * Hexadecimal words by which a list can be filtered. They are keyed hashes, and so reveal nothing.
   */
  labels?: string[];
  /**
   * The list that the row is in until its next write.
   */
  list?: List;
  /**
   * The row could let an action start, so it is `doubted` if it is loaded in a later epoch.
   */
  open?: boolean;
  /**
   * The key of the row that is wanted after this one.
   */
  target?: string;
  /**
   * The value, encrypted unless the store is volatile.
   */
  value: Uint8Array;
  /**
   * It is greater than the version that was checked.
   */
  version: number;
}
/**
 * Removes the start of a chain. If that entry is gone already, another gate has cut further, and nothing changes.
 */
export interface Cut {
  /**
   * The chain's name.
   */
  chain: string;
  /**
   * The chain's `cut` from now on.
   */
  mark: Uint8Array;
  /**
   * The id of its last entry to go.
   */
  through: string;
}
/**
 * A search of the audit, from the newest entry back.
 */
export interface Search {
  /**
   * Lower-case ASCII. An entry matches if it holds this text, in either letter case.
   */
  contains: string;
  /**
   * Where an earlier search stopped. It has come by way of a client, and so may be any text.
   */
  cursor?: string;
  /**
   * Stop after this many matches.
   */
  limit: number;
  /**
   * Stop after looking at about this many entries.
   */
  scan: number;
}
/**
 * Asks for the entries that would be cut first.
 */
export interface OldestPage {
  /**
   * Begin after the entry with this id.
   */
  after?: string;
  /**
   * How many to give.
   */
  limit: number;
  /**
   * The shard that they were committed to.
   */
  shard: number;
}
/**
 * What a host needs to know of the policy.
 */
export interface HostSettings {
  /**
   * The most bytes that arguments may have.
   */
  bytes: number;
  /**
   * The most levels that they may have.
   */
  depth: number;
  /**
   * The modules that have to be loaded before any call.
   */
  modules: SideModule[];
}
/**
 * What to show of a request, and what to send.
 */
export interface HttpDescription {
  /**
   * The arguments as JSON text, to which the host adds `body`.
   */
  argsJson: string;
  /**
   * It passes only while its host is public, so each address that the name leads to needs [`address_floor`].
   */
  checksAddress: boolean;
  /**
   * The headers to send. They are those that are shown, with each credential's own value.
   */
  headers: [string, string][];
}
/**
 * What a browser must treat apart from other requests of the same method.
 */
export interface Routes {
  /**
   * The GETs that have to come to the gate.
   */
  held: UrlPattern[];
  /**
   * The sockets that a page may open. Each has one part.
   */
  sockets: UrlPattern[];
}
/**
 * URLs at a domain, or below it, that match a regular expression in any letter case.
 */
export interface UrlPattern {
  /**
   * A host name or an address.
   */
  domain: string;
  /**
   * The expression, in parts. Leaving parts off its end only widens it.
   */
  parts: string[];
}
/** The kind of value that each field of `RunOptions` takes. */
export const RUN_OPTIONS = {
  callId: "string",
  dryRun: "boolean",
  editable: "boolean",
  floor: "object",
  mayBeRetry: "boolean",
  purpose: "string",
  requester: "string",
  scope: "string",
  secrets: "array",
  token: "string",
} as const;
/** The kind of value that each field of `Filter` takes. */
export const FILTER = {
  requester: "string",
  scope: "string",
  tool: "string",
} as const;
