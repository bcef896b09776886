//! A request as the arguments that the policy and the approver see.

use std::collections::BTreeMap;

use serde::Serialize;
use url::{Host, Position, Url};

use super::referrer::referrer_for;
use super::{HttpRequest, TOOL, headers};
use crate::protocol::{Floor, FloorLane};
use crate::{Action, Args, Code, Error, KeyRing, Lane, Policy};

/// The client makes these from the body that it sends.
const FRAMING_HEADERS: [&str; 2] = ["content-length", "transfer-encoding"];

/// What to show of a request, and what to send.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HttpDescription {
    /// The arguments as JSON text, to which the host adds `body`.
    pub args_json: String,
    /// The headers to send. They are those that are shown, with each credential's own value.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<[String; 2]>"))]
    pub headers: Vec<(String, String)>,
    /// It passes only while its host is public, so each address that the name leads to needs [`address_floor`].
    pub checks_address: bool,
}

#[derive(Serialize)]
struct Shown<'a> {
    method: &'a str,
    url: &'a str,
    headers: BTreeMap<&'a str, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    credentials: Option<&'a str>,
}

impl Shown<'_> {
    fn to_json(&self) -> Result<String, Error> {
        serde_json::to_string(self).map_err(|cause| Error::new(Code::InvalidAction, cause.to_string()))
    }
}

fn headers_to_send(request: &HttpRequest, url: &Url) -> BTreeMap<String, String> {
    let own_host = &url[Position::BeforeHost..Position::AfterPort];
    let mut headers = BTreeMap::<String, String>::new();
    for (name, value) in &request.headers {
        let name = name.to_ascii_lowercase();
        if !(FRAMING_HEADERS.contains(&&*name) || (name == "host" && value == own_host)) {
            headers
                .entry(name)
                .and_modify(|list| list.extend([", ", value]))
                .or_insert_with(|| value.clone());
        }
    }
    let policy = request.referrer_policy.as_deref();
    if let Some(referrer) = request.referrer.as_ref().and_then(|source| referrer_for(source, policy, url)) {
        headers.entry("referer".into()).or_insert(referrer);
    }
    headers
}

/// Whether the policy lets these arguments go with nobody asked.
fn passes(policy: &Policy, args: Args<'_>) -> bool {
    let verdict = policy.classify_checked(&Action { tool: TOOL, args }, true);
    verdict.is_ok_and(|verdict| verdict.ruling.lane < Lane::Confirm)
}

/// Whether the policy lets a bare GET of `url` go with nobody asked.
pub(super) fn get_passes(policy: &Policy, url: &Url) -> Result<bool, Error> {
    let shown = Shown { method: "GET", url: url.as_str(), headers: BTreeMap::new(), credentials: None };
    Ok(Args::from_json(&shown.to_json()?, &policy.limits).is_ok_and(|args| passes(policy, args)))
}

/// Describes a request, so that a retry of it is the same action and no credential is shown.
pub fn describe(keys: &KeyRing, policy: &Policy, request: &HttpRequest) -> Result<HttpDescription, Error> {
    let url = request.parsed_url()?;
    let headers = headers_to_send(request, &url);
    let shown = Shown {
        method: &request.method,
        url: request.url.split('#').next().unwrap_or_default(),
        headers: headers.iter().map(|(name, value)| (&**name, headers::shown(keys, name, value))).collect(),
        credentials: request.credentials.as_deref().filter(|mode| *mode != "same-origin"),
    };
    let args_json = shown.to_json()?;
    // A name is not looked up for a request that is held or denied, since the look-up itself would carry it out.
    let checks_address = request.has_read_method()
        && matches!(url.host(), Some(Host::Domain(_)))
        && Args::from_json(&args_json, &policy.limits).is_ok_and(|args| {
            args.value().is_ok_and(|args| policy.http_inspectors(TOOL).any(|http| http.presumes_public(args)))
                && passes(policy, args)
        });
    Ok(HttpDescription { args_json, headers: headers.into_iter().collect(), checks_address })
}

/// Holds a request whose host leads to a private one of `addresses`. Text that is no address counts as private.
pub fn address_floor(policy: &Policy, url: &str, addresses: &[String]) -> Option<Floor> {
    let port = Url::parse(url).ok().and_then(|url| url.port_or_known_default());
    let is_closed =
        |address: &String| policy.http_inspectors(TOOL).any(|http| !http.may_read_at(address, port));
    addresses.iter().any(is_closed).then(|| Floor {
        lane: FloorLane::Confirm,
        reason: "the host leads to a loopback, private or link-local address".into(),
    })
}
