//! What an approver is shown. The TypeScript types come from these.

use serde::Serialize;

/// Everything that an approver needs to decide on a request. Every string in it is safe to print: a
/// character that cannot be seen is spelt as a mark such as `⟦U+202E⟧`. Only values hold line breaks.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// What a list shows of the request.
    #[serde(flatten)]
    pub summary: RequestSummary,
    /// The place in the policy that asks.
    pub rule: String,
    /// Why the gate asks.
    pub reason: String,
    /// What the agent says that the action is for. Nothing has checked it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
    /// What to look at twice.
    pub warnings: Vec<ReviewWarning>,
    /// Every argument.
    pub fields: Vec<ReviewField>,
    /// What the changes of the fields are measured from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub earlier: Option<EarlierRequest>,
    /// The latest execution of this exact action in this scope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ran: Option<EarlierRun>,
    /// What `approve` needs as `typed`.
    pub retype: Vec<Retype>,
    /// All of them must be met by signatures.
    pub quorums: Vec<ReviewQuorum>,
    /// Whether an approver may change the arguments.
    pub editable: bool,
}

/// A request's line in a list. It is never enough to decide on.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RequestSummary {
    /// The request's id.
    pub id: String,
    /// The digest of the action, which a decision has to repeat.
    pub digest: String,
    /// The tool's name.
    pub tool: String,
    /// The method and the whole URL, of a tool that the HTTP inspector reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The target, or the start of the first fields.
    pub headline: String,
    /// The conversation or task that the call belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    /// On whose behalf the agent acts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requester: Option<String>,
    /// When it began to wait, in Unix milliseconds.
    pub created_at: u64,
    /// When it stops waiting.
    pub expires_at: u64,
    /// By the gate's clock, when this was made.
    pub milliseconds_left: u64,
    /// How many more people must approve.
    pub remaining: usize,
}

/// What a warning is about.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// This exact action has run before.
    AlreadyRan,
    /// The store may have lost the record of a run.
    MayHaveRun,
    /// This exact action was rejected before.
    AlreadyRejected,
    /// A text has characters that cannot be seen.
    HiddenCharacters,
    /// A host or an address is not what it seems.
    LookAlike,
    /// A link's text names another place than its target.
    MisleadingLink,
    /// A form or a query has a name twice.
    RepeatedField,
    /// Warnings were left out, or checks were cut short.
    More,
}

/// Something that the approver should look at twice.
#[derive(PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReviewWarning {
    /// What it is about.
    pub kind: WarningKind,
    /// The path of the field that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// One or two sentences.
    pub message: String,
}

/// One value of the arguments.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReviewField {
    /// Such as `order.lines[0].sku`.
    pub path: String,
    /// The whole value.
    pub value: String,
    /// What the value is, where its text would not tell: such as `empty`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The value is or holds a secret, which is masked unless the review was made with `reveal`.
    pub secret: bool,
    /// For a long value, what to show until it is opened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold: Option<Fold>,
    /// How it differs from the earlier request, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<FieldChange>,
    /// The start of the earlier value, if it changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
}

/// How a field differs from the earlier request.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum FieldChange {
    /// That request lacked it.
    Added,
    /// That request had another value.
    Changed,
}

/// What to show of a long value until it is opened.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Fold {
    /// The start of the value.
    pub preview: String,
    /// Such as `4,600 more characters, 31 more lines`.
    pub rest: String,
}

/// What became of an earlier request.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    /// It was approved.
    Approved,
    /// It was rejected.
    Rejected,
    /// An edit made this request of it.
    Edited,
}

/// The request that this one is compared with.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct EarlierRequest {
    /// What became of it.
    pub fate: Fate,
    /// When, in Unix milliseconds.
    pub at: u64,
    /// A sentence that says who did what, and how many fields differ.
    pub message: String,
    /// Fields that it had and this one lacks.
    pub removed: Vec<RemovedField>,
}

/// A field that only the earlier request had.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct RemovedField {
    /// Its path.
    pub path: String,
    /// The start of its value.
    pub before: String,
}

/// An execution of this exact action.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct EarlierRun {
    /// When, in Unix milliseconds.
    pub at: u64,
    /// `done`, `failed` or `unknown`.
    pub outcome: &'static str,
}

/// A value that the approver must type.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Retype {
    /// The key in `typed`.
    pub field: String,
    /// What to ask them.
    pub prompt: String,
}

/// A number of signatures that the request needs.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReviewQuorum {
    /// How many people must sign.
    pub needed: u8,
    /// Who may sign. The requester is not among them.
    pub approvers: Vec<String>,
    /// Who has.
    pub signed: Vec<String>,
}
