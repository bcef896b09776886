//! The HTTP inspector, for arguments `{ method, url, headers?, body? }`.

mod endpoint;
mod graphql;
mod intent;
mod overrides;

use self::endpoint::Endpoint;
pub(crate) use self::graphql::content_types;
pub(crate) use self::intent::words;
use super::Common;
use crate::Error;
use crate::address::{host::HostPattern, web::WebUrl};
use crate::args::{Object, Value};
use crate::policy::{Lane, Ruling, parse_each, source};

const READS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];
const WRITES: [&str; 4] = ["POST", "PUT", "PATCH", "DELETE"];

fn find_method(methods: &[&'static str], method: &str) -> Option<&'static str> {
    methods.iter().copied().find(|known| known.eq_ignore_ascii_case(method))
}

pub struct Http {
    common: Common,
    hosts: Option<(Vec<HostPattern>, Ruling)>,
    private_hosts: Vec<HostPattern>,
    endpoints: Vec<Endpoint>,
    graphql: Vec<Endpoint>,
}

struct Request<'a> {
    url: &'a WebUrl,
    /// `None` when the server might act on another method or path than the one given.
    method: Option<&'a str>,
    /// Split at `&`, and again at `;` too, as some servers do.
    query: Vec<(String, String)>,
}

impl Http {
    pub fn compile(path: &str, source: &source::Tool, common: Common) -> Result<Self, Error> {
        let hosts =
            |key: &str, texts: &[String]| parse_each(&format!("{path}.{key}"), texts, HostPattern::parse);
        let unlisted =
            Ruling::new(Lane::Deny, &format!("{path}.hosts"), Some("the policy does not list this host"));
        hosts("webSockets", source.web_sockets.as_deref().unwrap_or_default())?;
        let endpoints = source.endpoints.iter().flatten().enumerate();
        Ok(Self {
            common,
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
        (ruling, url.map(|url| url.destination()))
    }

    fn inspect_request(&self, args: Object<'_>, url: &WebUrl) -> Ruling {
        let whole = url.url.query().unwrap_or_default();
        let parts = [whole].into_iter().chain(whole.split(';').filter(|part| part.len() < whole.len()));
        let pairs = parts.flat_map(|part| url::form_urlencoded::parse(part.as_bytes()));
        let query: Vec<_> = pairs.map(|(key, value)| (key.into_owned(), value.into_owned())).collect();
        let method = self.plain_method(args, url, &query);
        let request = Request { url, method: method.as_ref().ok().copied(), query };

        let marked = self.endpoints.iter().filter(|endpoint| endpoint.matches(&request));
        let marked = marked.reduce(|a, b| if b.ruling.lane > a.ruling.lane { b } else { a });
        if let Some(endpoint) = marked.filter(|endpoint| !endpoint.loosens()) {
            return endpoint.ruling.clone();
        }
        let method = match method {
            Ok(method) => method,
            Err(doubt) => return self.common.ask(&doubt),
        };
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
        marked.map_or_else(|| self.inspect_unmarked(method, args, url), |endpoint| endpoint.ruling.clone())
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
        self.common.check_args(args, &[&["method", "headers", "body"]])?;
        overrides::check(query, args.get("headers"), args.get("body"))?;
        Ok(method)
    }

    fn inspect_unmarked(&self, method: &str, args: Object<'_>, url: &WebUrl) -> Ruling {
        let Some(method) = find_method(&READS, method) else {
            let method = find_method(&WRITES, method).unwrap_or("this method");
            return self.common.ask(&[method, " may change something"].concat());
        };
        let listed = self.hosts.is_some() || self.private_hosts.iter().any(|host| url.is_at(host));
        if !matches!(args.get("body"), None | Some(Value::Null | Value::String([]))) {
            self.common.ask(&format!("this {method} carries a body"))
        } else if !listed && url.is_private() {
            self.common.ask("the host is a loopback, private or link-local address")
        } else if let Some(verb) = intent::in_path(&url.decoded_path()) {
            self.common.ask(&format!("the path names an action: {verb}"))
        } else {
            self.common.rule(Lane::Read, &[method, " only reads"].concat())
        }
    }
}
