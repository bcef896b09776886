use super::headers::digest_identity;
use super::*;
use crate::Policy;

fn policy(entry: &str) -> Policy {
    let text = format!(r#"{{ "tools": {{ "fetch": {{ "inspect": "http"{entry} }} }} }}"#);
    Policy::from_json(&text, &Default::default()).unwrap()
}

fn request(method: &str, url: &str) -> HttpRequest {
    let headers = [("content-type", "text/plain"), ("x-api-key", "k"), ("x-tag", "t")];
    let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
    HttpRequest { method: method.into(), url: url.into(), headers, ..Default::default() }
}

fn after(request: HttpRequest, status: u16, location: &str) -> String {
    let reply = HttpReply { status, location: Some(location.into()), referrer_policy: None };
    match redirect(request, &reply).unwrap() {
        HttpRedirect::Next { request, keeps_body } => {
            let names: Vec<_> = request.headers.iter().map(|(name, _)| &**name).collect();
            format!("{} {} {} {keeps_body}", request.method, request.url, names.join(","))
        }
        other => format!("{other:?}"),
    }
}

#[test]
fn a_redirect_changes_the_method_body_and_headers() {
    let from = |method| request(method, "https://a.test/x");
    assert_eq!(after(from("POST"), 302, "/y"), "GET https://a.test/y x-api-key,x-tag false");
    assert_eq!(after(from("PUT"), 302, "/y"), "PUT https://a.test/y content-type,x-api-key,x-tag true");
    assert_eq!(after(from("POST"), 307, "//b.test"), "POST https://b.test/ content-type,x-tag true");
    assert_eq!(after(from("POST"), 303, "http://a.test/"), "GET http://a.test/ x-tag false");
    assert_eq!(after(from("POST"), 201, "/y"), "None");
    assert!(after(from("GET"), 302, "https://u:p@b.test/").starts_with("Refused"));
}

#[test]
fn a_location_is_encoded_once() {
    for location in ["/é", "/Ã©", "/%C3%A9"] {
        assert!(after(request("GET", "https://a.test/"), 302, location).contains("a.test/%C3%A9 "));
    }
}

#[test]
fn a_referrer_that_was_cut_stays_cut() {
    let along = |urls: &[&str]| {
        let urls: Vec<_> = urls.iter().map(|url| url.to_string()).collect();
        referrer_along("https://u:p@a.test/p?q#f", None, &urls)
    };
    assert_eq!(along(&["https://a.test/"]).as_deref(), Some("https://a.test/p?q"));
    assert_eq!(along(&["https://b.test/", "https://a.test/"]).as_deref(), Some("https://a.test/"));
    assert_eq!(along(&["http://a.test/", "https://a.test/"]), None);
}

#[test]
fn a_digest_answer_is_bound_by_who_signs_in() {
    let identity = |list: &str| digest_identity("authorization", &format!("Digest {list}"));
    assert_eq!(identity(r#"username="a", nonce="1,2", nc=1"#), identity(r#"username="a", nonce="3", nc=2"#));
    assert_ne!(identity(r#"username="a, nc=1""#), identity(r#"username="a, nc=2""#));
    assert_ne!(identity(r#"username="a\", nc=1""#), identity(r#"username="a\", nc=2""#));
}

#[test]
fn an_address_is_judged_like_a_literal_one() {
    let asks =
        |entry, address: &str| address_floor(&policy(entry), "https://a.test/", &[address.into()]).is_some();
    for address in ["127.0.0.1", "::ffff:10.0.0.1", "fe80::1%eth0", ""] {
        assert!(asks("", address), "{address}");
    }
    assert!(!asks("", "203.0.113.7"));
    assert!(!asks(r#", "privateHosts": ["10.0.0.1:443"]"#, "::ffff:10.0.0.1"));
    assert!(asks(r#", "privateHosts": ["10.0.0.1:80"]"#, "10.0.0.1"));
}

#[test]
fn a_browser_follows_only_where_the_policy_singles_nothing_out() {
    let follows =
        |entry, url| follows_within_origin(&policy(entry), &request("GET", url), "https://a.test").unwrap();
    assert!(follows("", "https://a.test/docs?next=/home"));
    assert!(!follows("", "https://a.test/go?next=/unsubscribe"));
    assert!(!follows("", "https://b.test/docs"));
    assert!(!follows(
        r#", "endpoints": [{ "url": "https://a.test/admin", "lane": "deny" }]"#,
        "https://a.test/"
    ));
}
