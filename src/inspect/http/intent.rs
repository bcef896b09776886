//! URLs that plainly name an action, though their method says that they only read.

use crate::inspect::words::words;

/// Verbs that name an action even beside another word, as in `deleteUser` or `cancel-order`.
const STRONG: &[&str] = &[
    "approve",
    "cancel",
    "confirm",
    "deactivate",
    "delete",
    "destroy",
    "logoff",
    "logout",
    "optout",
    "purge",
    "remove",
    "reset",
    "revoke",
    "send",
    "signout",
    "unsubscribe",
    "wipe",
];

/// Verbs that are also common in titles (`refund-policy`), so they count only as a whole last segment.
const WEAK: &[&str] = &[
    "accept",
    "activate",
    "addtocart",
    "ban",
    "decline",
    "deploy",
    "disable",
    "drop",
    "enable",
    "erase",
    "exec",
    "execute",
    "follow",
    "kill",
    "pay",
    "publish",
    "purchase",
    "reboot",
    "refund",
    "reject",
    "restart",
    "shutdown",
    "subscribe",
    "terminate",
    "transfer",
    "trigger",
    "unfollow",
    "unpublish",
    "verify",
    "vote",
    "withdraw",
];

/// Verbs that count only as the value of a parameter such as `action`.
const AS_VALUE: &[&str] = &[
    "add",
    "associate",
    "attach",
    "authorize",
    "clear",
    "create",
    "del",
    "deregister",
    "detach",
    "disassociate",
    "flush",
    "insert",
    "invoke",
    "modify",
    "move",
    "put",
    "rebuild",
    "register",
    "reload",
    "rename",
    "restore",
    "run",
    "save",
    "set",
    "start",
    "stop",
    "swap",
    "toggle",
    "unload",
    "update",
    "write",
];

const ACTION_PARAMETERS: &[&str] =
    &["act", "action", "cmd", "command", "do", "method", "mode", "op", "operation", "task"];

/// Endings after which a name is still a page or a handler; `reset.css` is a file.
const HANDLERS: &[&str] =
    &["action", "asp", "aspx", "cfm", "cgi", "do", "htm", "html", "json", "jsp", "php", "xml"];

/// No action's name is longer, which bounds the work on any one segment.
const LONGEST_NAME: usize = 48;

fn find(verbs: &[&'static str], word: &str) -> Option<&'static str> {
    verbs.iter().copied().find(|verb| verb.eq_ignore_ascii_case(word))
}

fn verb_in(name: &str, alone: &[&'static str]) -> Option<&'static str> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let words = words(name);
    let whole = words.concat();
    let beside_a_word = || match words.as_slice() {
        [first, second] => find(STRONG, first).or_else(|| find(STRONG, second)),
        [_, _, last] => find(&["unsubscribe", "logout", "delete"], last),
        _ => None,
    };
    find(STRONG, &whole).or_else(|| find(alone, &whole)).or_else(beside_a_word)
}

pub fn in_path(decoded_path: &str) -> Option<&'static str> {
    let segments = decoded_path.rsplit(['/', '\\']).filter_map(|segment| segment.split(';').next());
    segments.filter(|segment| !segment.is_empty()).enumerate().find_map(|(from_end, segment)| {
        let name = match segment.rsplit_once('.') {
            Some((name, ending)) if find(HANDLERS, ending).is_some() => name,
            Some((_, ending)) if (1..=4).contains(&ending.len()) && find(STRONG, ending).is_none() => {
                return None;
            }
            _ => segment,
        };
        verb_in(name, if from_end == 0 { WEAK } else { &[] })
    })
}

pub fn in_query<'q>(mut pairs: impl Iterator<Item = &'q (String, String)>) -> Option<&'static str> {
    pairs.find_map(|(key, value)| {
        if find(ACTION_PARAMETERS, key.trim_matches(|c: char| !c.is_ascii_alphabetic())).is_some() {
            let words = words(value.get(..LONGEST_NAME).unwrap_or(value));
            if words.first().is_some_and(|first| find(&["describe", "get", "list"], first).is_some())
                && words
                    .iter()
                    .all(|word| find(STRONG, word).is_none() && find(&["and", "or"], word).is_none())
            {
                return None;
            }
            let mut verbs =
                words.iter().flat_map(|word| [STRONG, WEAK, AS_VALUE].map(|verbs| find(verbs, word)));
            return verbs.find_map(|verb| verb).or_else(|| verb_in(value, WEAK));
        }
        verb_in(key, &["addtocart"]).filter(|_| find(&["0", "false", "no"], value).is_none())
    })
}
