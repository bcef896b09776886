//! The HTTP inspector, for arguments `{ method, url, headers?, body? }`.

mod destination;
mod endpoint;
mod graphql;
mod intent;
mod leaks;
mod overrides;
mod reach;
mod routes;
mod triggers;

use self::endpoint::Endpoint;
pub(crate) use self::graphql::content_types;
pub use self::routes::{Routes, UrlPattern};
use super::Common;
pub(crate) use super::words::words;
use crate::Error;
use crate::address::{host::HostPattern, web::WebUrl};
use crate::args::{Object, Value};
use crate::policy::{Lane, Ruling, parse_each, source};

const READS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];
const WRITES: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];

fn find_method(methods: &[&'static str], method: &str) -> Option<&'static str> {
    methods.iter().copied().find(|known| known.eq_ignore_ascii_case(method))
}

/// The names and values in `headers`, which is an object or a list of pairs.
fn headers<'a>(args: Object<'a>) -> Vec<(&'a [u8], &'a str)> {
    let pair = |pair: Value<'a>| match pair {
        Value::List(mut pair) => Some((pair.next()?.as_str()?.as_bytes(), pair.next()?)),
        _ => None,
    };
    let headers: Vec<_> = match args.get("headers") {
        Some(Value::Object(headers)) => headers.collect(),
        Some(Value::List(pairs)) => pairs.filter_map(pair).collect(),
        _ => Vec::new(),
    };
    headers.into_iter().map(|(name, value)| (name, value.as_str().unwrap_or_default())).collect()
}

pub struct Http {
    common: Common,
    hosts: Option<(Vec<HostPattern>, Ruling)>,
    private_hosts: Vec<HostPattern>,
    endpoints: Vec<Endpoint>,
    graphql: Vec<Endpoint>,
    web_sockets: Vec<HostPattern>,
}

struct Request<'a> {
    url: &'a WebUrl,
    /// Before parsing. Some clients send it so, with its `..` steps.
    given_url: &'a str,
    /// `None` when the server might act on another method or path than the one given.
    method: Option<&'a str>,
    /// Split at `&`, and again at `;` too, as some servers do.
    query: Vec<(String, String)>,
}

impl Request<'_> {
    fn host(&self) -> &str {
        self.url.url.host_str().unwrap_or_default()
    }

    /// The path as it was given, decoded.
    fn given_path(&self) -> String {
        let after_scheme = self.given_url.split_once("://").map_or(self.given_url, |(_, rest)| rest);
        let before_query = after_scheme.split(['?', '#']).next().unwrap_or_default();
        let path = before_query.split_once('/').map_or("", |(_, path)| path);
        format!("/{}", percent_encoding::percent_decode_str(path).decode_utf8_lossy())
    }
}

impl Http {
    pub fn compile(path: &str, source: &source::Tool, common: Common) -> Result<Self, Error> {
        let hosts =
            |key: &str, texts: &[String]| parse_each(&format!("{path}.{key}"), texts, HostPattern::parse);
        let unlisted =
            Ruling::new(Lane::Deny, &format!("{path}.hosts"), Some("the policy does not list this host"));
        let web_sockets = hosts("webSockets", source.web_sockets.as_deref().unwrap_or_default())?;
        let endpoints = source.endpoints.iter().flatten().enumerate();
        Ok(Self {
            common,
            web_sockets,
            graphql: (source.graphql.iter().flatten().enumerate())
                .map(|(index, url)| Endpoint::graphql(&format!("{path}.graphql[{index}]"), url))
                .collect::<Result<_, _>>()?,
            hosts: source
                .hosts
                .as_deref()
                .map(|texts| hosts("hosts", texts))
                .transpose()?
                .map(|hosts| (hosts, unlisted)),
            private_hosts: hosts("privateHosts", source.private_hosts.as_deref().unwrap_or_default())?,
            endpoints: endpoints
                .map(|(index, endpoint)| Endpoint::compile(&format!("{path}.endpoints[{index}]"), endpoint))
                .collect::<Result<_, _>>()?,
        })
    }

    pub fn inspect(&self, args: Value<'_>) -> (Ruling, Option<String>) {
        let args = args.as_object();
        let url = args.and_then(|args| WebUrl::parse(args.get("url")?.as_str()?));
        let ruling = match (&self.hosts, args.zip(url.as_ref())) {
            (Some((_, unlisted)), None) => unlisted.clone(),
            (Some((hosts, unlisted)), Some((_, url)))
                if url.ambiguous || !hosts.iter().any(|host| url.is_at(host)) =>
            {
                unlisted.clone()
            }
            (None, None) => self.common.ask("`url` is not an absolute http or https URL"),
            (_, Some((args, url))) => self.inspect_request(args, url),
        };
        (ruling, url.as_ref().map(destination::of))
    }

    fn inspect_request(&self, args: Object<'_>, url: &WebUrl) -> Ruling {
        let whole = url.url.query().unwrap_or_default();
        let parts = [whole].into_iter().chain(whole.split(';').filter(|part| part.len() < whole.len()));
        let pairs = parts.flat_map(|part| url::form_urlencoded::parse(part.as_bytes()));
        let query: Vec<_> = pairs.map(|(key, value)| (key.into_owned(), value.into_owned())).collect();
        let method = self.plain_method(args, url, &query);
        let given_url = args.get("url").and_then(Value::as_str).unwrap_or_default();
        let request = Request { url, given_url, method: method.as_ref().ok().copied(), query };

        let marked = self.endpoints.iter().filter(|endpoint| endpoint.matches(&request));
        let marked = marked.reduce(|a, b| if b.ruling.lane > a.ruling.lane { b } else { a });
        if let Some(endpoint) = marked.filter(|endpoint| !endpoint.loosens()) {
            return endpoint.ruling.clone();
        }
        let method = match method {
            Ok(method) => method,
            Err(doubt) => return self.common.ask(&doubt),
        };
        if let Err(why) = leaks::check(&request, args, marked.is_some() || self.lists(url)) {
            return self.common.ask(&why);
        }
        if let Some(endpoint) =
            self.graphql.iter().find(|endpoint| marked.is_none() && endpoint.matches(&request))
        {
            let checked = graphql::check(method, args, &request.query);
            return checked.map_or_else(
                |why| Ruling::new(Lane::Confirm, &endpoint.ruling.rule, Some(why)),
                |()| endpoint.ruling.clone(),
            );
        }
        if let Err(why) = graphql::check_unmarked(&request.query) {
            return self.common.ask(why);
        }
        let unmarked_query =
            request.query.iter().filter(|(key, _)| marked.is_none_or(|endpoint| !endpoint.names(key)));
        if let Some(verb) = intent::in_query(unmarked_query) {
            return self.common.ask(&format!("the query names an action: {verb}"));
        }
        marked
            .map_or_else(|| self.inspect_unmarked(method, args, &request), |endpoint| endpoint.ruling.clone())
    }

    /// The method, if nothing else in the call can make a server read the request differently.
    fn plain_method<'a>(
        &self,
        args: Object<'a>,
        url: &WebUrl,
        query: &[(String, String)],
    ) -> Result<&'a str, String> {
        let method =
            args.get("method").and_then(Value::as_str).ok_or("`method` is missing or not a string")?;
        if method.is_empty() || !method.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-') {
            return Err("`method` is not an HTTP method".into());
        }
        if url.ambiguous {
            return Err("parsers may disagree about where this URL leads".into());
        }
        // A browser's `fetch` says with this whether cookies go along.
        let has_cookie_mode =
            matches!(args.get("credentials").and_then(Value::as_str), Some("omit" | "include"));
        let cookie_mode: &[&str] = if has_cookie_mode { &["credentials"] } else { &[] };
        self.common.check_args(args, &[&["method", "headers", "body"], cookie_mode])?;
        overrides::check(query, args.get("headers"), args.get("body"))?;
        Ok(method)
    }

    /// With `hosts`, a request for any other host has been denied already.
    fn lists(&self, url: &WebUrl) -> bool {
        self.hosts.is_some() || self.private_hosts.iter().any(|host| url.is_at(host))
    }

    fn inspect_unmarked(&self, method: &str, args: Object<'_>, request: &Request<'_>) -> Ruling {
        let Some(method) = find_method(&READS, method) else {
            let method = find_method(&WRITES, method).unwrap_or("this method");
            return self.common.ask(&[method, " may change something"].concat());
        };
        let url = request.url;
        let path = url.decoded_path();
        if !matches!(args.get("body"), None | Some(Value::Null | Value::String([]))) {
            self.common.ask(&format!("this {method} carries a body"))
        } else if !self.lists(url) && url.is_private() {
            self.common.ask("the host is a loopback, private or link-local address")
        } else if let Some(verb) = intent::in_path(&path) {
            self.common.ask(&format!("the path names an action: {verb}"))
        } else if let Err(why) = triggers::check(request.host(), &path, &request.query) {
            self.common.ask(&why)
        } else {
            self.common.rule(Lane::Read, &[method, " only reads"].concat())
        }
    }
}
