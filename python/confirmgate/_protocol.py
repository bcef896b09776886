"""Generated from src/protocol/ by `npm run generate`. Bytes are strings in base64."""

from typing import Literal, NotRequired, TypeAlias, TypedDict


class Ballot(TypedDict):
    by: "str"
    digest: "str"
    id: "str"
    signed: NotRequired["Signed | None"]
    typed: NotRequired["list[Typed] | None"]


class CallRun(TypedDict):
    run: "RunCall"


class CallFinishBody(TypedDict):
    error: NotRequired["str | None"]
    result: "Literal['done'] | Literal['failed'] | Literal['suspended']"
    ticket: "str"


class CallFinish(TypedDict):
    finish: "CallFinishBody"


class CallChallenge(TypedDict):
    challenge: "Ballot"


class CallApprove(TypedDict):
    approve: "Ballot"


class CallEditBody(TypedDict):
    ballot: "Ballot"
    isParsed: "bool"
    tool: "str"


class CallEdit(TypedDict):
    edit: "CallEditBody"


class CallRejectBody(TypedDict):
    by: "str"
    id: "str"
    reason: NotRequired["str | None"]


class CallReject(TypedDict):
    reject: "CallRejectBody"


class CallWithdrawBody(TypedDict):
    id: "str"
    reason: "str"


class CallWithdraw(TypedDict):
    withdraw: "CallWithdrawBody"


class CallResolveBody(TypedDict):
    by: "str"
    id: "str"
    isDone: "bool"
    note: NotRequired["str | None"]


class CallResolve(TypedDict):
    resolve: "CallResolveBody"


class CallFindBody(TypedDict):
    callId: "str"
    scope: "str"


class CallFind(TypedDict):
    find: "CallFindBody"


class CallRequestBody(TypedDict):
    id: "str"


class CallRequest(TypedDict):
    request: "CallRequestBody"


class CallViewBody(TypedDict):
    filter: "Filter"
    id: "str"


class CallView(TypedDict):
    view: "CallViewBody"


class CallSummarizeBody(TypedDict):
    filter: "Filter"
    id: "str"


class CallSummarize(TypedDict):
    summarize: "CallSummarizeBody"


class CallReviewBody(TypedDict):
    id: "str"
    reveal: "bool"


class CallReview(TypedDict):
    review: "CallReviewBody"


class CallSetRetentionBody(TypedDict):
    auditSeconds: NotRequired["int | None"]
    by: "str"


class CallSetRetention(TypedDict):
    setRetention: "CallSetRetentionBody"


class Chain(TypedDict):
    cut: NotRequired["str | None"]
    head: "str"
    name: "str"


class ChainEnd(TypedDict):
    chain: "str"
    head: NotRequired["str | None"]


class Config(TypedDict):
    home: NotRequired["str | None"]
    hostHashFrom: NotRequired["int | None"]
    policy: "str"
    secretVariables: NotRequired["list[str]"]
    secrets: "list[str]"
    store: "StoreTraits"
    tools: NotRequired["ToolContext | None"]


class Counterpart(TypedDict):
    foreign: "str"
    own: "str"


class EditToFollow(TypedDict):
    id: "str"
    notice: "Edited"


class Edited(TypedDict):
    by: "str"
    reason: "str"


class Fault(TypedDict):
    code: "Code"
    message: "str"
    redacted: NotRequired["str | None"]


class Filter(TypedDict):
    requester: NotRequired["str | None"]
    scope: NotRequired["str | None"]
    tool: NotRequired["str | None"]


class GuardFactsResolved(TypedDict):
    pass


class GuardFacts(TypedDict):
    cwd: "str"
    fetchTool: NotRequired["str | None"]
    ownFiles: "list[str]"
    resolved: NotRequired["GuardFactsResolved | None"]
    secrets: "list[str]"
    settings: "list[str]"
    settingsFolders: "list[str]"
    shellTool: "str"
    urlTool: "str"
    userHome: "str"


class HttpReply(TypedDict):
    location: NotRequired["str | None"]
    referrerPolicy: NotRequired["str | None"]
    status: "int"


class HttpRequest(TypedDict):
    credentials: NotRequired["str"]
    headers: "list[list[str]]"
    method: "str"
    mode: NotRequired["str"]
    redirects: "int"
    referrer: NotRequired["str"]
    referrerPolicy: NotRequired["str"]
    url: "str"


class KnownTools(TypedDict):
    builtIn: NotRequired["list[str]"]
    counterparts: NotRequired["list[Counterpart]"]
    foreign: NotRequired["list[str]"]
    isComplete: NotRequired["bool"]
    mcpSeparator: NotRequired["str | None"]
    names: NotRequired["list[str]"]


class MessageConfigure(TypedDict):
    configure: "Config"


class MessageCallBody(TypedDict):
    call: "Call"
    id: "int"
    now: "int"


class MessageCall(TypedDict):
    call: "MessageCallBody"


class MessageReplyBody(TypedDict):
    id: "int"
    now: "int"
    reply: "StoreReply"


class MessageReply(TypedDict):
    reply: "MessageReplyBody"


class MessageQuery(TypedDict):
    query: "Query"


class NextRow(TypedDict):
    key: "str"
    row: "Row"


class OldEntry(TypedDict):
    entry: "str"
    id: "str"


class QuerySettingsBody(TypedDict):
    pass


class QuerySettings(TypedDict):
    settings: "QuerySettingsBody"


class QueryIsIdleBody(TypedDict):
    pass


class QueryIsIdle(TypedDict):
    isIdle: "QueryIsIdleBody"


class QueryClassify(TypedDict):
    classify: "str"


class QueryDigest(TypedDict):
    digest: "str"


class QueryCheckArgsBody(TypedDict):
    pass


class QueryCheckArgs(TypedDict):
    checkArgs: "QueryCheckArgsBody"


class QueryLaneOf(TypedDict):
    laneOf: "str"


class QueryCheckTools(TypedDict):
    checkTools: "list[str]"


class QueryConfinement(TypedDict):
    confinement: "str"


class QueryProtectsBody(TypedDict):
    path: "str"
    tool: "str"


class QueryProtects(TypedDict):
    protects: "QueryProtectsBody"


class QueryGuardBody(TypedDict):
    facts: "GuardFacts"
    tool: "str"


class QueryGuard(TypedDict):
    guard: "QueryGuardBody"


class QueryLabels(TypedDict):
    labels: "Filter"


class QueryCheckpoint(TypedDict):
    checkpoint: "list[Chain]"


class QueryVerifyBeginBody(TypedDict):
    chains: "list[Chain]"
    checkpoint: NotRequired["str | None"]
    isCopy: "bool"


class QueryVerifyBegin(TypedDict):
    verifyBegin: "QueryVerifyBeginBody"


class QueryVerifyEntriesBody(TypedDict):
    entries: "list[str]"
    id: "int"


class QueryVerifyEntries(TypedDict):
    verifyEntries: "QueryVerifyEntriesBody"


class QueryVerifyEndBody(TypedDict):
    chains: "list[Chain]"
    id: "int"


class QueryVerifyEnd(TypedDict):
    verifyEnd: "QueryVerifyEndBody"


class QueryDescribeRequest(TypedDict):
    describeRequest: "HttpRequest"


class QueryRedirectBody(TypedDict):
    reply: "HttpReply"
    request: "HttpRequest"


class QueryRedirect(TypedDict):
    redirect: "QueryRedirectBody"


class QueryAddressFloorBody(TypedDict):
    addresses: "list[str]"
    url: "str"


class QueryAddressFloor(TypedDict):
    addressFloor: "QueryAddressFloorBody"


class QueryFollowsWithinOriginBody(TypedDict):
    page: "str"
    request: "HttpRequest"


class QueryFollowsWithinOrigin(TypedDict):
    followsWithinOrigin: "QueryFollowsWithinOriginBody"


class QueryHiddenRedirectFloor(TypedDict):
    hiddenRedirectFloor: "HttpRequest"


class QueryReferrerBody(TypedDict):
    policy: "str"
    source: "str"
    urls: "list[str]"


class QueryReferrer(TypedDict):
    referrer: "QueryReferrerBody"


class QueryRoutesBody(TypedDict):
    pass


class QueryRoutes(TypedDict):
    routes: "QueryRoutesBody"


class QuerySettleBoundaryBody(TypedDict):
    body: "str"
    boundary: "str"


class QuerySettleBoundary(TypedDict):
    settleBoundary: "QuerySettleBoundaryBody"


class QueryBinaryBody(TypedDict):
    binaryBody: "str"


class Row(TypedDict):
    args: NotRequired["str | None"]
    doubted: NotRequired["bool | None"]
    epoch: NotRequired["str | None"]
    next: NotRequired["NextRow | None"]
    value: "str"
    version: "int"


class RunCall(TypedDict):
    awaited: NotRequired["str | None"]
    edit: NotRequired["EditToFollow | None"]
    fault: NotRequired["Fault | None"]
    ignoresArgs: NotRequired["bool"]
    isFetch: NotRequired["bool"]
    onlyHold: NotRequired["bool"]
    options: NotRequired["RunOptions"]
    parsesEdits: NotRequired["bool"]
    tool: "str"


class RunOptionsFloor(TypedDict):
    lane: "Literal['confirm'] | Literal['deny']"
    reason: "str"


class RunOptions(TypedDict):
    callId: NotRequired["str | None"]
    dryRun: NotRequired["bool | None"]
    editable: NotRequired["bool | None"]
    floor: NotRequired["RunOptionsFloor | None"]
    mayBeRetry: NotRequired["bool | None"]
    purpose: NotRequired["str | None"]
    requester: NotRequired["str | None"]
    scope: NotRequired["str | None"]
    secrets: NotRequired["list[str] | None"]
    token: NotRequired["str | None"]


class Signed(TypedDict):
    authenticatorData: NotRequired["str | None"]
    clientData: NotRequired["str | None"]
    signature: "str"


class StartDirectories(TypedDict):
    call: "str"
    policy: "str"


class StoreReplyRows(TypedDict):
    rows: "list[Row | None]"


class StoreReplyMoved(TypedDict):
    moved: "ChainEnd"


class StoreReplyFound(TypedDict):
    found: "list[str]"


class StoreReplyPruned(TypedDict):
    pruned: "bool"


class StoreReplyOldest(TypedDict):
    oldest: "list[OldEntry]"


class StoreReplyFailed(TypedDict):
    failed: "str"


class StoreTraits(TypedDict):
    defersResults: NotRequired["bool"]
    sharded: NotRequired["bool"]
    volatile: NotRequired["bool"]


class ToolContext(TypedDict):
    directories: NotRequired["StartDirectories | None"]
    followsLinks: NotRequired["bool"]
    known: NotRequired["KnownTools | None"]


class Typed(TypedDict):
    field: "str"
    text: "str"


class AnswerExecute(TypedDict):
    argsJson: NotRequired["str"]
    edited: NotRequired["Edited"]
    id: "str"
    lane: "Lane"
    receipt: "Receipt"
    status: "Literal['execute']"
    ticket: "str"


class AnswerPending(TypedDict):
    argsJson: NotRequired["str"]
    edited: NotRequired["Edited"]
    isNew: "bool"
    reason: "str"
    request: "RequestView"
    status: "Literal['pending']"
    version: "int"


class AnswerBlocked(TypedDict):
    code: "Code"
    edited: NotRequired["Edited"]
    outcome: NotRequired["Literal['unknown'] | Literal['done'] | Literal['failed']"]
    reason: "str"
    status: "Literal['blocked']"


class AnswerDryRun(TypedDict):
    digest: "str"
    lane: "Lane"
    reason: "str"
    rule: "str"
    status: "Literal['dry_run']"


class AnswerParseEdit(TypedDict):
    argsJson: "str"
    edit: "EditToFollow"
    isParsed: "bool"
    status: "Literal['parse_edit']"


class AnswerChallenge(TypedDict):
    message: "str"
    passkeys: "list[Passkey]"
    status: "Literal['challenge']"


class AnswerApproved(TypedDict):
    status: "Literal['approved']"
    token: "str"


class AnswerSigned(TypedDict):
    remaining: "int"
    status: "Literal['signed']"


class AnswerReviewInput(TypedDict):
    input: "str"
    status: "Literal['review_input']"


class AnswerFound(TypedDict):
    id: "str"
    status: "Literal['found']"


class AnswerViewed(TypedDict):
    argsJson: "str"
    request: "RequestView"
    status: "Literal['viewed']"


class AnswerStarted(TypedDict):
    request: "RequestView"
    status: "Literal['started']"


class AnswerNothing(TypedDict):
    status: "Literal['nothing']"


class AnswerError(TypedDict):
    code: "Code"
    message: "str"
    status: "Literal['error']"


class Append(TypedDict):
    after: NotRequired["str"]
    at: "int"
    chain: "str"
    entries: "list[str]"
    head: "str"
    seq: "int"


class Check(TypedDict):
    epoch: NotRequired["str"]
    key: "str"
    version: "int"


class Classification(TypedDict):
    lane: "Lane"
    reason: "str"
    rule: "str"


class Commit(TypedDict):
    audit: NotRequired["Append"]
    checks: "list[Check]"
    shard: "int"
    writes: "list[Write]"


class Cut(TypedDict):
    chain: "str"
    mark: "str"
    through: "str"


class EffectAnswer(TypedDict):
    answer: "Answer"
    call: "int"
    kind: "Literal['answer']"


class EffectStore(TypedDict):
    id: "int"
    kind: "Literal['store']"
    request: "StoreRequest"


class EffectWakeLater(TypedDict):
    kind: "Literal['wakeLater']"
    milliseconds: "int"


class EffectFlushLater(TypedDict):
    isRetry: "bool"
    kind: "Literal['flushLater']"
    milliseconds: "int"


class GuardAnswerResolve(TypedDict):
    paths: "list[str]"
    verdict: "Literal['resolve']"


class GuardAnswerPass(TypedDict):
    verdict: "Literal['pass']"


class GuardAnswerConfirm(TypedDict):
    reason: "str"
    verdict: "Literal['confirm']"


class GuardAnswerDeny(TypedDict):
    reason: "str"
    verdict: "Literal['deny']"


class HostSettings(TypedDict):
    bytes: "int"
    depth: "int"
    modules: "list[SideModule]"


class HttpDescription(TypedDict):
    argsJson: "str"
    checksAddress: "bool"
    headers: "list[list[str]]"


class HttpRedirectNone(TypedDict):
    kind: "Literal['none']"


class HttpRedirectRefused(TypedDict):
    kind: "Literal['refused']"
    reason: "str"


class HttpRedirectNext(TypedDict):
    keepsBody: "bool"
    kind: "Literal['next']"
    request: "HttpRequest"


class OldestPage(TypedDict):
    after: NotRequired["str"]
    limit: "int"
    shard: "int"


class Passkey(TypedDict):
    id: "str"
    origin: "str"
    rpId: "str"


class QueryReplySettings(TypedDict):
    settings: "HostSettings"


class QueryReplyIsIdle(TypedDict):
    isIdle: "bool"


class QueryReplyClassify(TypedDict):
    classify: "Classification"


class QueryReplyDigest(TypedDict):
    digest: "str"


class QueryReplyCheckArgs(TypedDict):
    checkArgs: "None"


class QueryReplyLaneOf(TypedDict):
    laneOf: "Lane | None"


class QueryReplyCheckTools(TypedDict):
    checkTools: "None"


class QueryReplyConfinementBody(TypedDict):
    network: "bool"
    readable: "list[str]"
    writable: "list[str]"


class QueryReplyConfinement(TypedDict):
    confinement: "QueryReplyConfinementBody"


class QueryReplyProtects(TypedDict):
    protects: "bool"


class QueryReplyGuard(TypedDict):
    guard: "GuardAnswer"


class QueryReplyLabels(TypedDict):
    labels: "list[str]"


class QueryReplyCheckpoint(TypedDict):
    checkpoint: "str"


class QueryReplyVerifyBegin(TypedDict):
    verifyBegin: "int"


class QueryReplyVerifyEntries(TypedDict):
    verifyEntries: "bool"


class QueryReplyVerifyEndBody(TypedDict):
    entries: "int"
    problem: "str | None"


class QueryReplyVerifyEnd(TypedDict):
    verifyEnd: "QueryReplyVerifyEndBody"


class QueryReplyDescribeRequest(TypedDict):
    describeRequest: "HttpDescription"


class QueryReplyRedirect(TypedDict):
    redirect: "HttpRedirect"


class QueryReplyAddressFloorBody(TypedDict):
    lane: "Literal['confirm'] | Literal['deny']"
    reason: "str"


class QueryReplyAddressFloor(TypedDict):
    addressFloor: "QueryReplyAddressFloorBody | None"


class QueryReplyFollowsWithinOrigin(TypedDict):
    followsWithinOrigin: "bool"


class QueryReplyHiddenRedirectFloorBody(TypedDict):
    lane: "Literal['confirm'] | Literal['deny']"
    reason: "str"


class QueryReplyHiddenRedirectFloor(TypedDict):
    hiddenRedirectFloor: "QueryReplyHiddenRedirectFloorBody"


class QueryReplyReferrer(TypedDict):
    referrer: "str | None"


class QueryReplyRoutes(TypedDict):
    routes: "Routes"


class QueryReplySettleBoundaryBody(TypedDict):
    body: "str"
    boundary: "str"


class QueryReplySettleBoundary(TypedDict):
    settleBoundary: "QueryReplySettleBoundaryBody"


class QueryReplyBinaryBody(TypedDict):
    binaryBody: "str | None"


class Receipt(TypedDict):
    chain: "str"
    seq: "int"


class RequestView(TypedDict):
    callId: NotRequired["str"]
    createdAt: "int"
    destination: NotRequired["str"]
    digest: "str"
    expiresAt: "int"
    id: "str"
    purpose: NotRequired["str"]
    reason: "str"
    requester: NotRequired["str"]
    rule: "str"
    scope: NotRequired["str"]
    tool: "str"


class Routes(TypedDict):
    held: "list[UrlPattern]"
    sockets: "list[UrlPattern]"


class Search(TypedDict):
    contains: "str"
    cursor: NotRequired["str"]
    limit: "int"
    scan: "int"


class StoreRequestLoad(TypedDict):
    keys: "list[str]"
    method: "Literal['load']"
    withArgs: "bool"


class StoreRequestCommit(TypedDict):
    commit: "Commit"
    method: "Literal['commit']"


class StoreRequestRecent(TypedDict):
    method: "Literal['recent']"
    search: "Search"


class StoreRequestPrune(TypedDict):
    dueBy: "int"
    method: "Literal['prune']"


class StoreRequestOldest(TypedDict):
    method: "Literal['oldest']"
    page: "OldestPage"


class StoreRequestCut(TypedDict):
    cuts: "list[Cut]"
    method: "Literal['cut']"
    shard: "int"


class UrlPattern(TypedDict):
    domain: "str"
    parts: "list[str]"


class Write(TypedDict):
    args: NotRequired["str"]
    argsUntil: "int"
    keepUntil: "int"
    key: "str"
    labels: NotRequired["list[str]"]
    list: NotRequired["List"]
    open: NotRequired["bool"]
    target: NotRequired["str"]
    value: "str"
    version: "int"


class PythonRunOptionsFloor(TypedDict):
    lane: "Literal['confirm'] | Literal['deny']"
    reason: "str"


class PythonRunOptions(TypedDict):
    call_id: NotRequired["str | None"]
    dry_run: NotRequired["bool | None"]
    editable: NotRequired["bool | None"]
    floor: NotRequired["PythonRunOptionsFloor | None"]
    may_be_retry: NotRequired["bool | None"]
    purpose: NotRequired["str | None"]
    requester: NotRequired["str | None"]
    scope: NotRequired["str | None"]
    secrets: NotRequired["list[str] | None"]
    token: NotRequired["str | None"]


class PythonFilter(TypedDict):
    requester: NotRequired["str | None"]
    scope: NotRequired["str | None"]
    tool: NotRequired["str | None"]


Call: TypeAlias = CallRun | CallFinish | CallChallenge | CallApprove | CallEdit | CallReject | CallWithdraw | CallResolve | CallFind | CallRequest | CallView | CallSummarize | CallReview | CallSetRetention | Literal['flush'] | Literal['wake']
Code: TypeAlias = Literal['unknown_tool', 'denied', 'invalid_action', 'too_large', 'malformed_token', 'bad_signature', 'unknown_token', 'action_mismatch', 'expired', 'already_used', 'rejected', 'invalid_policy', 'invalid_option', 'weak_secret', 'wrong_secret', 'unknown_request', 'not_pending', 'digest_mismatch', 'signature_required', 'not_an_approver', 'typed_mismatch', 'not_editable', 'not_unknown', 'store_failed', 'store_corrupt', 'core_failed']
Message: TypeAlias = MessageConfigure | MessageCall | MessageReply | MessageQuery
Query: TypeAlias = QuerySettings | QueryIsIdle | QueryClassify | QueryDigest | QueryCheckArgs | QueryLaneOf | QueryCheckTools | QueryConfinement | QueryProtects | QueryGuard | QueryLabels | QueryCheckpoint | QueryVerifyBegin | QueryVerifyEntries | QueryVerifyEnd | QueryDescribeRequest | QueryRedirect | QueryAddressFloor | QueryFollowsWithinOrigin | QueryHiddenRedirectFloor | QueryReferrer | QueryRoutes | QuerySettleBoundary | QueryBinaryBody
StoreReply: TypeAlias = StoreReplyRows | Literal['stored'] | Literal['conflict'] | StoreReplyMoved | StoreReplyFound | StoreReplyPruned | StoreReplyOldest | StoreReplyFailed
Answer: TypeAlias = AnswerExecute | AnswerPending | AnswerBlocked | AnswerDryRun | AnswerParseEdit | AnswerChallenge | AnswerApproved | AnswerSigned | AnswerReviewInput | AnswerFound | AnswerViewed | AnswerStarted | AnswerNothing | AnswerError
Effect: TypeAlias = EffectAnswer | EffectStore | EffectWakeLater | EffectFlushLater
GuardAnswer: TypeAlias = GuardAnswerResolve | GuardAnswerPass | GuardAnswerConfirm | GuardAnswerDeny
HttpRedirect: TypeAlias = HttpRedirectNone | HttpRedirectRefused | HttpRedirectNext
Lane: TypeAlias = Literal['read'] | Literal['allow'] | Literal['confirm'] | Literal['deny']
List: TypeAlias = Literal['pending'] | Literal['started']
QueryReply: TypeAlias = QueryReplySettings | QueryReplyIsIdle | QueryReplyClassify | QueryReplyDigest | QueryReplyCheckArgs | QueryReplyLaneOf | QueryReplyCheckTools | QueryReplyConfinement | QueryReplyProtects | QueryReplyGuard | QueryReplyLabels | QueryReplyCheckpoint | QueryReplyVerifyBegin | QueryReplyVerifyEntries | QueryReplyVerifyEnd | QueryReplyDescribeRequest | QueryReplyRedirect | QueryReplyAddressFloor | QueryReplyFollowsWithinOrigin | QueryReplyHiddenRedirectFloor | QueryReplyReferrer | QueryReplyRoutes | QueryReplySettleBoundary | QueryReplyBinaryBody
SideModule: TypeAlias = Literal['review'] | Literal['shell'] | Literal['sql']
StoreRequest: TypeAlias = StoreRequestLoad | StoreRequestCommit | StoreRequestRecent | StoreRequestPrune | StoreRequestOldest | StoreRequestCut
