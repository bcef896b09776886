//! The questions that need no store.

use super::{Blob, Engine};
use crate::audit::{Verifier, checkpoint};
use crate::inspect::Inspector;
use crate::protocol::{Bytes, Classification, HostSettings, Query, QueryReply, SideModule};
use crate::{Action, Args, Code, Error, Policy, Ruling, guard, http_message};

fn settings(policy: &Policy) -> HostSettings {
    let modules = [
        (SideModule::Review, policy.has_approvers),
        (SideModule::Shell, policy.inspects(|inspector| matches!(inspector, Inspector::Shell(..)))),
        (SideModule::Sql, policy.inspects(|inspector| matches!(inspector, Inspector::Sql(..)))),
    ];
    let modules = modules.into_iter().filter_map(|(module, is_needed)| is_needed.then_some(module)).collect();
    HostSettings { bytes: policy.limits.bytes, depth: policy.limits.depth, modules }
}

fn no_verification() -> Error {
    Error::new(Code::CoreFailed, "the core was restarted while it verified the audit")
}

impl Engine {
    /// Answers a question at once.
    pub fn query(&mut self, query: Query, args: Blob) -> Result<QueryReply, Error> {
        let gate = &self.gate;
        let policy = &gate.policy;
        let keys = &gate.keys;
        let tape = gate.tape(args)?;
        let args = Args::from_tape(&tape);
        Ok(match query {
            Query::Settings {} => QueryReply::Settings(settings(policy)),
            Query::IsIdle {} => {
                QueryReply::IsIdle(gate.tasks.get() == 0 && !gate.owes_results() && self.verifiers.is_empty())
            }
            Query::Classify(tool) => {
                let Ruling { lane, rule, reason } = policy.classify(&Action { tool: &tool, args })?.ruling;
                QueryReply::Classify(Classification { lane, rule: (*rule).into(), reason: (*reason).into() })
            }
            Query::Digest(tool) => QueryReply::Digest(
                Action { tool: &tool, args }.digest(&policy.limits, gate.sha256.as_deref())?,
            ),
            Query::CheckArgs {} => QueryReply::CheckArgs(()),
            Query::LaneOf(tool) => QueryReply::LaneOf(policy.fixed_lane(&tool)),
            Query::CheckTools(names) => QueryReply::CheckTools(policy.check_tools(&names)?),
            Query::Confinement(tool) => {
                let sandbox = policy.shell(&tool)?.sandbox.clone();
                QueryReply::Confinement {
                    readable: sandbox.readable,
                    writable: sandbox.writable,
                    network: sandbox.network,
                }
            }
            Query::Protects { tool, path } => {
                QueryReply::Protects(policy.shell(&tool)?.protected.covers(&path))
            }
            Query::Guard { tool, facts } => {
                QueryReply::Guard(guard(policy, &Action { tool: &tool, args }, &facts)?)
            }
            Query::Labels(filter) => QueryReply::Labels(filter.labels(keys)),
            Query::Checkpoint(chains) => match Verifier::new(keys, &chains, None, false).problem() {
                Some(problem) => return Err(Error::new(Code::StoreCorrupt, problem)),
                None => QueryReply::Checkpoint(checkpoint::to_text(&chains)),
            },
            Query::VerifyBegin { chains, checkpoint, is_copy } => {
                let kept = checkpoint.as_deref().map(checkpoint::parse).transpose()?;
                let id = self.verifiers.last_key_value().map_or(0, |(id, _)| id + 1);
                self.verifiers.insert(id, Verifier::new(keys, &chains, kept.as_deref(), is_copy));
                QueryReply::VerifyBegin(id)
            }
            Query::VerifyEntries { id, entries } => {
                let verifier = self.verifiers.get_mut(&id).ok_or_else(no_verification)?;
                for entry in &entries {
                    verifier.push(keys, entry);
                }
                QueryReply::VerifyEntries(verifier.problem().is_none())
            }
            Query::VerifyEnd { id, chains } => {
                let verifier = self.verifiers.remove(&id).ok_or_else(no_verification)?;
                QueryReply::VerifyEnd {
                    entries: verifier.count,
                    problem: verifier.finish(keys, &chains).err(),
                }
            }
            Query::DescribeRequest(request) => {
                QueryReply::DescribeRequest(http_message::describe(keys, policy, &request)?)
            }
            Query::Redirect { request, reply } => {
                QueryReply::Redirect(http_message::redirect(request, &reply)?)
            }
            Query::AddressFloor { url, addresses } => {
                QueryReply::AddressFloor(http_message::address_floor(policy, &url, &addresses))
            }
            Query::FollowsWithinOrigin { request, page } => {
                QueryReply::FollowsWithinOrigin(http_message::follows_within_origin(policy, &request, &page)?)
            }
            Query::HiddenRedirectFloor(request) => {
                QueryReply::HiddenRedirectFloor(http_message::hidden_redirect_floor(policy, &request))
            }
            Query::Referrer { source, policy, urls } => {
                QueryReply::Referrer(http_message::referrer_along(&source, Some(&policy), &urls))
            }
            Query::Routes {} => QueryReply::Routes(policy.routes(http_message::TOOL)),
            Query::SettleBoundary { body, boundary } => {
                let (body, boundary) = http_message::settle_boundary(&body.0, &boundary);
                QueryReply::SettleBoundary { body: Bytes(body), boundary }
            }
            Query::BinaryBody(body) => QueryReply::BinaryBody(http_message::binary_body(&body.0)),
        })
    }
}
