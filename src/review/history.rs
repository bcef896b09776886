//! How a request relates to earlier ones in its scope.

use super::input::ReviewInput;
use super::model::{EarlierRequest, Fate, RemovedField, WarningKind};
use super::visible::brief;
use super::warnings::Warnings;
use super::{addresses, counted};
use crate::protocol::Ending;
use crate::review::outline::{Change, FieldSummary, Outline};

fn ago(now: u64, then: u64) -> String {
    match (now.saturating_sub(then) / 60_000) as usize {
        0 => "less than a minute ago".into(),
        minutes @ ..120 => format!("{} ago", counted(minutes, "minute")),
        minutes @ ..2880 => format!("{} ago", counted(minutes / 60, "hour")),
        minutes => format!("{} ago", counted(minutes / 1440, "day")),
    }
}

fn count(field_summary: FieldSummary<'_>, outline: &Outline, wanted: fn(&Change<'_>) -> bool) -> usize {
    outline.fields.iter().filter(|field| wanted(&field_summary.compare(field))).count()
}

impl<'a> ReviewInput<'a> {
    pub(super) fn warn_of_history(&self, outline: &Outline, warnings: &mut Warnings) {
        if let Some(ran) = self.request.ran {
            let ending = match ran.ending {
                Ending::Done => "",
                Ending::Failed => " It failed, perhaps after taking effect.",
                Ending::Unknown => " Whether it took effect is unknown.",
            };
            let message = format!("This exact action already ran {}.{ending}", ago(self.now, ran.at));
            warnings.add(WarningKind::AlreadyRan, None, message);
        }
        if self.request.is_doubted() {
            let message = "The store restarted or failed over while this waited, and may have lost its last writes. If someone approved it before that, it may already have run.";
            warnings.add(WarningKind::MayHaveRun, None, message.into());
        }
        if let Some(decision) = self
            .past_decisions
            .iter()
            .find(|decision| decision.digest == self.request.digest && !decision.approved)
        {
            let message = format!(
                "{} rejected this exact action {}.",
                brief(decision.by, 100),
                ago(self.now, decision.at)
            );
            warnings.add(WarningKind::AlreadyRejected, None, message);
        }
        for host in self.request.requirements.familiar_hosts() {
            warnings.known.add_host(host, "which the policy names");
        }
        let approved = self
            .past_decisions
            .iter()
            .filter(|decision| decision.approved)
            .flat_map(|decision| decision.field_summary.fields());
        // A value that was cut short may end in part of an address.
        let whole = approved.map(|(_, value)| {
            value.strip_suffix('…').map_or(value, |cut| cut.trim_end_matches(|c| c != ' ' && c != '/'))
        });
        for value in whole.map(|value| outline.mask(value)) {
            for address in addresses::find(&value, false) {
                warnings.known.add(&address, "which was approved earlier");
            }
        }
    }

    /// What an edit was made from, or else the decided request that has most in common with this one.
    pub(super) fn earlier(&'a self, outline: &Outline) -> Option<(FieldSummary<'a>, EarlierRequest)> {
        let (field_summary, fate, at, lead) = match &self.request.edit {
            Some(edit) => {
                let lead = format!("{} edited the agent's request", brief(edit.by, 100));
                (FieldSummary(&edit.field_summary), Fate::Edited, self.request.created_at(), lead)
            }
            None => {
                let likeness =
                    |field_summary| count(field_summary, outline, |change| matches!(change, Change::Same));
                let decision = self
                    .past_decisions
                    .iter()
                    .rev()
                    .max_by_key(|decision| likeness(decision.field_summary))?;
                let (fate, verb) = if decision.approved {
                    (Fate::Approved, "approved")
                } else {
                    (Fate::Rejected, "rejected")
                };
                let note = if decision.note.is_empty() {
                    String::new()
                } else {
                    format!(" (\"{}\")", brief(&outline.mask(decision.note), 200))
                };
                (
                    decision.field_summary,
                    fate,
                    decision.at,
                    format!("{} {verb} a like request{note}", brief(decision.by, 100)),
                )
            }
        };
        let removed: Vec<_> = (field_summary.removed(outline))
            .map(|(path, before)| RemovedField {
                path: brief(&outline.mask(path), 200),
                before: brief(&outline.mask(before), 200),
            })
            .collect();
        let changed =
            count(field_summary, outline, |change| matches!(change, Change::Added | Change::Changed { .. }));
        let differences = match changed + removed.len() {
            0 => "no field differs".into(),
            1 => "1 field differs".into(),
            many => format!("{many} fields differ"),
        };
        let partly = if field_summary.is_whole() { "" } else { ", of those that were kept for comparing" };
        let message = format!("{lead} {}: {differences}{partly}.", ago(self.now, at));
        Some((field_summary, EarlierRequest { fate, at, message, removed }))
    }
}
