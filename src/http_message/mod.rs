//! What a host's own HTTP client has to decide: how a request is shown, what a redirect does to it, and whether
//! it may go to the address that its host name leads to.

mod body;
mod describe;
mod headers;
mod hidden_redirect;
mod redirect;
mod referrer;

use serde::{Deserialize, Serialize};
use url::Url;

pub use self::body::{binary_body, settle_boundary};
pub use self::describe::{HttpDescription, address_floor, describe};
pub use self::hidden_redirect::{follows_within_origin, hidden_redirect_floor};
pub use self::redirect::{HttpRedirect, HttpReply, redirect};
pub use self::referrer::referrer_along;
use crate::{Code, Error};

/// The tool under which a host's requests are classified.
pub const TOOL: &str = "fetch";

/// One request, without its body, which stays with the host.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct HttpRequest {
    /// As it is sent.
    pub method: String,
    /// An absolute URL.
    pub url: String,
    /// Names in lower case, with their values.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<[String; 2]>"))]
    pub headers: Vec<(String, String)>,
    /// The URL that the request comes from. The referrer policy says how much of it is sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub referrer: Option<String>,
    /// By default, `strict-origin-when-cross-origin`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub referrer_policy: Option<String>,
    /// The Fetch standard's `mode`. With `same-origin`, no redirect may leave the origin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
    /// In a browser, the Fetch standard's `credentials`, which says whether cookies go along.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials: Option<String>,
    /// How many redirects led to it.
    pub redirects: u32,
}

impl HttpRequest {
    fn parsed_url(&self) -> Result<Url, Error> {
        Url::parse(&self.url)
            .map_err(|_| Error::new(Code::InvalidAction, "the request's URL is not absolute"))
    }

    fn has_read_method(&self) -> bool {
        matches!(&*self.method, "GET" | "HEAD" | "OPTIONS")
    }
}

#[cfg(test)]
mod tests;
