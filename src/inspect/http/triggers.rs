//! GETs that set something off: chat, build and deploy hooks, and the links in e-mails.
//!
//! Their words are also common in documentation, so most count only beside a token.

use crate::inspect::credentials::is_within;
use crate::inspect::words::{is_listed, is_name, words};

/// Services on which any path is a hook.
const HOOK_DOMAINS: &str = "api.callmebot.com api.day.app cronitor.link hc-ping.com m.pipedream.net maker.ifttt.com \
    nosnch.in sctapi.ftqq.com webhook.office.com webhook.site";

/// Jenkins, WordPress and dynamic DNS act on these without a token.
const TRIGGER_NAMES: &str = "buildwithparameters buildbytoken notifycommit wp-cron.php cron.php";

const HOOKS: &str = "hook hooks webhook webhooks";

/// Words that act when a token follows them in the path or comes in the query.
const WITH_TOKEN: &str = "accept activate activation approve confirm confirmation deploy hook hooks heartbeat invitation \
    invitations invite invites invoke magic magiclink notify optin ping push rebuild redeem redeploy revalidate rsvp \
    trigger triggers unlock validate verification verify webhook webhooks";

/// Verbs that act when they begin the last segment, and the query has a token or a message.
const WITH_QUERY: &str = "add build callback clear create flush insert post publish refresh run save send sendmsg set \
    sms start stop sync toggle update write";

const TOKEN_PARAMETERS: &str =
    "apikey auth code hash key nonce otp password secret sig signature t ticket token uuid";
const MESSAGE_PARAMETERS: &str = "content message msg text";

/// After these, the rest of a path is a revision or a file of a repository.
const IN_REPOSITORY: &str =
    "actions blame blob branches commit commits compare contents raw releases src tags tree";

/// The last part of a method of Slack's that only reads begins with one of these.
const SLACK_READS: &str =
    "all context conversations files get history info list lookup members messages replies test";

/// Whether the host exists to receive hooks.
pub fn is_hook_host(host: &str) -> bool {
    let host = host.trim_end_matches('.');
    let is_named_so =
        host.split_once('.').is_some_and(|(first, rest)| is_listed(HOOKS, first) && rest.contains('.'));
    is_named_so || HOOK_DOMAINS.split_whitespace().any(|domain| is_within(host, domain))
}

/// A segment that was generated, and is no title, version, file or number.
fn is_token(segment: &str) -> bool {
    let is_file = segment.rsplit_once('.').is_some_and(|(_, ending)| ending.len() <= 5);
    let is_generated = |run: &str| {
        let has = |test: fn(&u8) -> bool| run.as_bytes().iter().any(test);
        let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) || words(run).len() > 2;
        (run.len() >= 20 || (run.len() >= 6 && is_mixed)) && !is_name(run)
    };
    let is_uuid = segment.len() == 36 && segment.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    !is_file && (is_uuid || segment.split(|c: char| !c.is_ascii_alphanumeric()).any(is_generated))
}

/// The word of `list` in a short name such as `verify-email` or `build_hooks`.
fn word_in(list: &'static str, segment: &str) -> Option<&'static str> {
    let words = if segment.len() <= 48 { words(segment) } else { Vec::new() };
    let whole = words.concat();
    let is_there = |listed: &&str| {
        listed.eq_ignore_ascii_case(&whole) || words.iter().any(|word| listed.eq_ignore_ascii_case(word))
    };
    list.split_whitespace().find(is_there).filter(|_| words.len() <= 3)
}

/// The bot interfaces of Telegram and Slack take every method as a GET.
fn is_chat_action(host: &str, segments: &[&str]) -> bool {
    let verb = |method: &str| words(method).first().map(|verb| verb.to_ascii_lowercase()).unwrap_or_default();
    match segments {
        [bot, .., method] if bot.starts_with("bot") && (bot.contains(':') || host == "api.telegram.org") => {
            verb(method) != "get"
        }
        ["api", method] if is_within(host, "slack.com") => {
            method.rsplit_once('.').is_some_and(|(_, last)| !is_listed(SLACK_READS, &verb(last)))
        }
        [_, "send" | "publish" | "trigger"] => host == "ntfy.sh",
        _ => false,
    }
}

fn is_hook_path(segments: &[&str]) -> bool {
    let is_prefix = |segment: &&&str| is_listed("api rest v1 v2 v3", segment);
    let mut rest = segments.iter().skip_while(is_prefix);
    // The plural is also a chapter of many manuals, and the list of hooks in many interfaces.
    let is_called =
        rest.next().is_some_and(|first| is_listed("hook webhook webhook-test build_hooks", first))
            && rest.next().is_some();
    let is_job =
        segments.contains(&"job") && segments.last().is_some_and(|last| is_listed("build polling", last));
    is_called
        || is_job
        || segments == ["nic", "update"]
        || segments.iter().any(|name| is_listed(TRIGGER_NAMES, name))
}

fn before_token(segments: &[&str]) -> Option<&'static str> {
    let last_token = segments.iter().rposition(|segment| is_token(segment))?;
    segments.iter().take(last_token).enumerate().find_map(|(at, segment)| {
        let word = word_in(WITH_TOKEN, segment)?;
        let mut following = segments.iter().skip(at + 1).take(3);
        following
            .clone()
            .any(|next| is_token(next))
            .then_some(word)
            .filter(|_| !following.any(|next| is_listed(IN_REPOSITORY, next)))
    })
}

/// What a GET of this URL would set off, if anything.
pub fn check(host: &str, decoded_path: &str, query: &[(String, String)]) -> Result<(), String> {
    let host = host.trim_end_matches('.');
    let segments = decoded_path.split(['/', '\\']).filter_map(|segment| segment.split(';').next());
    let segments: Vec<_> = segments.filter(|segment| !segment.is_empty()).collect();
    if (is_hook_host(host) && !(segments.is_empty() && query.is_empty())) || is_hook_path(&segments) {
        return Err("the URL is a hook, which acts when it is fetched".into());
    }
    if is_chat_action(host, &segments) {
        return Err("this method of a chat service may change something".into());
    }
    let has_parameter = |list: &str| {
        query.iter().any(|(name, value)| {
            let words = words(name);
            let is_cursor = words.iter().any(|word| is_listed("page next continuation sync", word));
            !value.is_empty() && !is_cursor && words.last().is_some_and(|last| is_listed(list, last))
        })
    };
    let has_token = has_parameter(TOKEN_PARAMETERS);
    let in_last = |count: usize, list| segments.iter().rev().take(count).find_map(|name| word_in(list, name));
    let is_sign_in = segments.ends_with(&["callback", "email"]) || segments.ends_with(&["auth", "action"]);
    let found = before_token(&segments)
        .or_else(|| has_token.then(|| in_last(3, WITH_TOKEN))?)
        .or_else(|| (has_token || has_parameter(MESSAGE_PARAMETERS)).then(|| in_last(1, WITH_QUERY))?)
        .or((is_sign_in && has_token).then_some("sign in"));
    found.map_or(Ok(()), |word| Err(format!("the URL carries a token or a message for an action: {word}")))
}
