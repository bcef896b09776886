//! The review of a request. A terminal or a page only draws it.

mod addresses;
mod history;
mod input;
mod links;
mod look_alikes;
mod model;
pub(crate) mod outline;
pub(crate) mod secrets;
mod visible;
mod warnings;

pub(crate) use self::input::ReviewInput;
pub use self::model::*;
use self::secrets::MASK;
use self::visible::{Visible, brief};
use self::warnings::Warnings;
use crate::approver::is_same_person;
use crate::review::outline::{Change, Field, FieldSummary, Kind, Outline};

const PREVIEW_CHARACTERS: usize = 500;
const PREVIEW_LINES: usize = 10;
const HEADLINE_CHARACTERS: usize = 140;
/// Fields up to this size are checked first, so that a flood of addresses cannot use up the effort on them.
const SMALL_FIELD: usize = 1024;

/// `1 line`, `12,000 lines`.
fn counted(count: usize, noun: &str) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{} {noun}{}", groups.join(","), if count == 1 { "" } else { "s" })
}

fn fold(text: &str, kind: Kind) -> Option<Fold> {
    // Nobody reads base64, or a body whose fields are listed above it.
    let characters = if matches!(kind, Kind::Raw | Kind::Binary) { 60 } else { PREVIEW_CHARACTERS };
    let by_length = text.char_indices().nth(characters).map(|(at, _)| at);
    let by_lines = text.match_indices('\n').nth(PREVIEW_LINES - 1).map(|(at, _)| at);
    let (preview, rest) = text.split_at_checked(by_length.into_iter().chain(by_lines).min()?)?;
    let mut count = counted(rest.chars().count(), "more character");
    match rest.trim_end_matches('\n').matches('\n').count() {
        0 if rest.len() < 40 => return None,
        0 => {}
        lines => count += &format!(", {}", counted(lines, "more line")),
    }
    Some(Fold { preview: Visible::lines(preview.trim_end_matches([' ', '\r'])).text, rest: count })
}

fn note(field: &Field, is_masked: bool) -> Option<String> {
    let text = field.text.as_str();
    match field.kind {
        _ if is_masked && field.shown() != MASK => Some("partly masked".into()),
        _ if is_masked => Some(format!("masked, {}", counted(text.chars().count(), "character"))),
        Kind::Binary => {
            Some(format!("{} in base64", counted(text.trim_end_matches('=').len() * 3 / 4, "byte")))
        }
        Kind::Json => Some("as JSON".into()),
        Kind::Text if text.is_empty() => Some("empty".into()),
        Kind::Text if matches!(text, "true" | "false" | "null" | "[]" | "{}") => Some("text".into()),
        _ => None,
    }
}

fn shown(field: &Field, reveal: bool) -> &str {
    if reveal { &field.text } else { field.shown() }
}

fn shown_path(field: &Field, reveal: bool) -> &str {
    if reveal { &field.path } else { field.shown_path() }
}

fn review_field(
    field: &Field,
    outline: &Outline,
    earlier: Option<FieldSummary<'_>>,
    reveal: bool,
    warnings: &mut Warnings,
) -> ReviewField {
    let text = shown(field, reveal);
    let is_masked = field.masked.is_some() && !reveal;
    let name = shown_path(field, reveal);
    let path = Visible::line(name);
    let whole = Visible::lines(&field.text);
    warnings.hidden(Some(name), "Its name", &path, false);
    if field.kind != Kind::Raw {
        warnings.hidden(Some(name), "Its value", &whole, is_masked);
    }
    let (change, before) = match earlier.map(|field_summary| field_summary.compare(field)) {
        Some(Change::Added) => (Some(FieldChange::Added), None),
        Some(Change::Changed { before }) => {
            (Some(FieldChange::Changed), Some(Visible::line(&outline.mask(before)).text))
        }
        _ => (None, None),
    };
    ReviewField {
        path: path.text,
        value: if is_masked { Visible::lines(text).text } else { whole.text },
        note: note(field, is_masked),
        secret: field.masked.is_some() || field.masked_path.is_some(),
        fold: fold(text, field.kind),
        change,
        before,
    }
}

impl ReviewInput<'_> {
    fn outline(&self) -> Option<Outline> {
        self.args.value().ok().map(|args| Outline::of(args, &self.request.secrets))
    }

    fn summary(&self, outline: &Outline, reveal: bool) -> RequestSummary {
        let request = &self.request;
        let line = |text| Visible::line(text).text;
        let named = |path| outline.fields.iter().find(|field| field.path == path).map(|f| shown(f, reveal));
        // Any tool can be given a `url` that it ignores, so only an inspected one has a target.
        let url = named("url").filter(|_| request.is_http());
        let target = url.map(|url| format!("{} {url}", named("method").unwrap_or("GET")));
        let pairs = outline
            .fields
            .iter()
            .take(4)
            .map(|f| format!("{}: {}", brief(f.shown_path(), 30), brief(f.shown(), 48)));
        RequestSummary {
            id: request.id.to_string(),
            digest: request.digest.to_string(),
            tool: line(request.subject.tool),
            headline: match &target {
                Some(target) => brief(target, HEADLINE_CHARACTERS),
                None => pairs.collect::<Vec<_>>().join(" · "),
            },
            target: target.as_deref().map(line),
            scope: request.subject.scope.map(line),
            requester: request.subject.requester.map(line),
            created_at: request.created_at(),
            expires_at: request.expires_at,
            milliseconds_left: request.expires_at.saturating_sub(self.now),
            remaining: request.remaining().max(1),
        }
    }

    fn quorums(&self) -> Vec<ReviewQuorum> {
        let request = &self.request;
        let mut quorums: Vec<_> = request.requirements.quorums().collect();
        // A tool's default of one signature says nothing beside a rule that asks for more.
        if let [usual, others @ ..] = &*quorums
            && others
                .iter()
                .any(|q| q.needed >= usual.needed && q.keys.iter().all(|key| usual.keys.contains(key)))
        {
            quorums.remove(0);
        }
        let reviewed = quorums.iter().map(|quorum| {
            let names = || quorum.approvers().filter(|name| !is_same_person(name, request.subject.requester));
            ReviewQuorum {
                needed: quorum.needed,
                approvers: names().map(|name| Visible::line(name).text).collect(),
                signed: names()
                    .filter(|name| request.is_signed_by(name))
                    .map(|name| Visible::line(name).text)
                    .collect(),
            }
        });
        reviewed.collect()
    }
}

/// From the bytes of [`Answer::ReviewInput`](crate::protocol::Answer::ReviewInput).
pub fn summarize(input: &[u8]) -> Option<RequestSummary> {
    let input = ReviewInput::read(input)?;
    Some(input.summary(&input.outline()?, false))
}

/// Likewise. `reveal`: secrets are not masked.
pub fn review(input: &[u8], reveal: bool) -> Option<Review> {
    let input = ReviewInput::read(input)?;
    let request = &input.request;
    let outline = input.outline()?;
    let mut warnings = Warnings::default();
    let masked = |text: &str| if reveal { text.into() } else { outline.mask(text) };
    input.warn_of_history(&outline, &mut warnings);
    warnings.hidden(None, "The tool's name", &Visible::line(request.subject.tool), false);
    let purpose =
        request.purpose.map(|purpose| Visible::line(&masked(purpose).trim().replace(['\r', '\n'], " ")));
    purpose.iter().for_each(|purpose| warnings.hidden(None, "The stated purpose", purpose, false));
    let (field_summary, earlier) = input.earlier(&outline).unzip();
    let fields = outline
        .fields
        .iter()
        .map(|field| review_field(field, &outline, field_summary, reveal, &mut warnings))
        .collect();
    let (small, large): (Vec<_>, Vec<_>) = outline.fields.iter().partition(|f| f.text.len() <= SMALL_FIELD);
    for field in small.into_iter().chain(large) {
        warnings.check(field, shown_path(field, reveal), shown(field, reveal));
    }
    let retype = request.requirements.retyped().into_iter().map(|field| Retype {
        field: field.into(),
        prompt: match outline.typable(field) {
            Some(_) => format!("Type the value of {}", brief(field, 200)),
            None => format!("{} is missing or cannot be typed, so type the tool's name", brief(field, 200)),
        },
    });
    Some(Review {
        summary: input.summary(&outline, reveal),
        rule: Visible::line(request.rule).text,
        reason: Visible::line(&masked(&request.reason)).text,
        purpose: purpose.map(|purpose| purpose.text),
        warnings: warnings.finish(),
        fields,
        earlier,
        ran: request.ran.map(|ran| EarlierRun { at: ran.at, outcome: ran.ending.as_str() }),
        retype: retype.collect(),
        quorums: input.quorums(),
        editable: request.is_editable(),
    })
}
