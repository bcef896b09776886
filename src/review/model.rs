//! What an approver is shown. The TypeScript types come from these.

use serde::Serialize;

/// Everything that an approver needs to decide on a request. Every string in it is safe to print: a
/// character that cannot be seen is spelt as a mark such as `⟦U+202E⟧`. Only values hold line breaks.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(flatten)]
    pub summary: RequestSummary,
    /// The place in the policy that asks.
    pub rule: String,
    /// Why the gate asks.
    pub reason: String,
    /// What the agent says that the action is for. Nothing has checked it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
    pub warnings: Vec<ReviewWarning>,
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
    pub editable: bool,
}

/// A request's line in a list. It is never enough to decide on.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct RequestSummary {
    pub id: String,
    pub digest: String,
    pub tool: String,
    /// The method and the whole URL, of a tool that the HTTP inspector reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// The target, or the start of the first fields.
    pub headline: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requester: Option<String>,
    pub created_at: u64,
    pub expires_at: u64,
    /// By the gate's clock, when this was made.
    pub milliseconds_left: u64,
    /// How many more people must approve.
    pub remaining: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    AlreadyRan,
    MayHaveRun,
    AlreadyRejected,
    HiddenCharacters,
    LookAlike,
    MisleadingLink,
    RepeatedField,
    More,
}

#[derive(PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReviewWarning {
    pub kind: WarningKind,
    /// The path of the field that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    pub message: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReviewField {
    pub path: String,
    pub value: String,
    /// What the value is, where its text would not tell: such as `empty`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The value is or holds a secret, which is masked unless the review was made with `reveal`.
    pub secret: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fold: Option<Fold>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<FieldChange>,
    /// The start of the earlier value, if it changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum FieldChange {
    Added,
    Changed,
}

/// What to show of a long value until it is opened.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Fold {
    pub preview: String,
    /// Such as `4,600 more characters, 31 more lines`.
    pub rest: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Approved,
    Rejected,
    Edited,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct EarlierRequest {
    pub fate: Fate,
    pub at: u64,
    /// A sentence that says who did what, and how many fields differ.
    pub message: String,
    /// Fields that it had and this one lacks.
    pub removed: Vec<RemovedField>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct RemovedField {
    pub path: String,
    pub before: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct EarlierRun {
    pub at: u64,
    /// `done`, `failed` or `unknown`.
    pub outcome: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
pub struct Retype {
    /// The key in `typed`.
    pub field: String,
    pub prompt: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReviewQuorum {
    pub needed: u8,
    /// Who may sign. The requester is not among them.
    pub approvers: Vec<String>,
    pub signed: Vec<String>,
}
