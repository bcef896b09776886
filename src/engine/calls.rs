//! A call from its start to its answer, which may take more than one transaction.

use std::rc::Rc;

use super::{Blob, Gate};
use crate::Error;
use crate::approval::{Halt, Job};
use crate::protocol::{Answer, Call, Edited};

/// How far back the audit is searched for an earlier run. A scope's rows remember one from further back.
const HISTORY_SCAN: u32 = 20_000;
const HISTORY_LIMIT: u32 = 200;

/// Makes an answer that of the edited action. `args_json` is given unless the host has those arguments.
fn tell_of_edit(answer: &mut Answer, notice: Edited, args_json: Option<String>) {
    match answer {
        Answer::Execute(permit) => {
            permit.args_json = permit.args_json.take().or(args_json);
            permit.edited = Some(notice);
        }
        Answer::Pending(held) => {
            held.args_json = args_json;
            held.reason = format!("{} {}", notice.reason, held.reason).into();
            held.edited = Some(notice);
        }
        Answer::Blocked(refusal) => {
            refusal.reason = format!("{} {}", notice.reason, refusal.reason);
            refusal.edited = Some(notice);
        }
        _ => {}
    }
}

impl Gate {
    pub async fn answer(self: &Rc<Self>, call: Call, args: Blob) -> Result<Answer, Error> {
        let job = self.job(call, args)?;
        match job.call {
            Call::Flush => self.flush().await,
            Call::Wake => {
                self.wake();
                Ok(Answer::Nothing)
            }
            Call::Finish { .. } if job.is_result_of_read() && self.traits.defers_results => {
                self.defer(job);
                Ok(Answer::Nothing)
            }
            Call::Finish { .. } => Ok(self.transact(job).await?.1),
            Call::Run(_) => {
                self.prepare_to_run().await?;
                self.run(job).await
            }
            Call::SetRetention { audit_seconds, .. } => {
                self.prepare().await?;
                if let (_, Answer::Error(error)) = self.transact(job).await? {
                    return Err(error);
                }
                self.set_retention(audit_seconds).await.map(|()| Answer::Nothing)
            }
            _ => {
                self.prepare().await?;
                Ok(self.transact(job).await?.1)
            }
        }
    }

    /// Commits a job, and gives it back with its answer.
    async fn transact(self: &Rc<Self>, mut job: Job) -> Result<(Job, Answer), Error> {
        loop {
            let decided;
            (job, decided) = self.submit(job).await?;
            match decided {
                Ok(answer) => return Ok((job, answer)),
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::NeedHistory(fingerprint)) => {
                    job.history =
                        Some(self.store.recent(fingerprint.to_string(), HISTORY_LIMIT, HISTORY_SCAN).await?);
                }
                Err(Halt::Need(_) | Halt::NeedArgs(_)) => {}
            }
        }
    }

    /// Follows an approver's edits, except where the host's schema has to see them first.
    async fn run(self: &Rc<Self>, mut job: Job) -> Result<Answer, Error> {
        let mut edited_args = None;
        loop {
            let (Job { call: Call::Run(mut call), .. }, mut answer) = self.transact(job).await? else {
                return Ok(Answer::Nothing);
            };
            match answer {
                Answer::ParseEdit { edit, args_json, is_parsed } if is_parsed || !call.parses_edits => {
                    call.edit = Some(edit);
                    job = self.job(Call::Run(call), Blob::Json(args_json.clone().into()))?;
                    edited_args = Some(args_json);
                }
                _ => {
                    if let Some(edit) = call.edit {
                        tell_of_edit(&mut answer, edit.notice, edited_args);
                    }
                    return Ok(answer);
                }
            }
        }
    }
}
