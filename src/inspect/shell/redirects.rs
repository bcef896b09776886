//! Redirections, heredocs and here-strings.

use brush_parser::ast::{self, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect};

use super::arg::Arg;
use super::expand::Place;
use super::script::Walk;
use super::secrets::is_unknown_file;
use super::variables::is_name;
use super::{Checked, doubt};

const DISCARDS: [&str; 3] = ["/dev/null", "/dev/stdout", "/dev/stderr"];

impl Walk<'_> {
    pub(super) fn redirect(&mut self, redirect: &IoRedirect) -> Checked {
        use IoFileRedirectTarget as Target;
        let (descriptor, kind, target) = match redirect {
            IoRedirect::HereString(_, word) => {
                return self.expand(&word.value, Place::Value).and_then(|text| self.mention(&text));
            }
            IoRedirect::HereDocument(_, heredoc) => return self.heredoc(heredoc),
            IoRedirect::OutputAndError(word, _) => return self.write_to(&word.value),
            IoRedirect::File(descriptor, kind, target) => (descriptor, kind, target),
        };
        let reads = matches!(kind, IoFileRedirectKind::Read | IoFileRedirectKind::DuplicateInput);
        match target {
            // Writing to `/dev/stdout` would then open that file anew, for writing.
            _ if reads && matches!(descriptor, Some(1 | 2)) => {
                doubt("a redirection puts a file in place of the output")
            }
            Target::ProcessSubstitution(_, process) => self.subshell(|walk| walk.list(&process.list)),
            Target::Fd(source) if reads || matches!(source, 1 | 2) => Ok(()),
            Target::Duplicate(word)
                if matches!(&*word.value, "1" | "2" | "-")
                    || (reads && Arg::known(&word.value).is_number()) =>
            {
                Ok(())
            }
            Target::Filename(word) if reads => {
                let file = self.path(&word.value, Place::Word)?;
                self.exposure.opens_unknown |= is_unknown_file(&file);
                let networked = ["/dev/tcp/", "/dev/udp/"].iter().any(|device| file.could_start(device));
                if networked { doubt("`<` may open a network connection") } else { Ok(()) }
            }
            Target::Filename(word) | Target::Duplicate(word) => self.write_to(&word.value),
            Target::Fd(_) => doubt("a redirection writes to an unknown descriptor"),
        }
    }

    fn write_to(&mut self, raw: &str) -> Checked {
        match self.expand(raw, Place::Word)? {
            file if file.literal().is_some_and(|path| DISCARDS.contains(&path)) => Ok(()),
            file if file.text.starts_with("/dev/tcp/") || file.text.starts_with("/dev/udp/") => {
                doubt("`>` opens a network connection")
            }
            _ => doubt("`>` writes a file"),
        }
    }

    fn heredoc(&mut self, heredoc: &ast::IoHereDocument) -> Checked {
        let end = &heredoc.here_end.value;
        let body = &heredoc.doc.value;
        let quoted = ['\'', '"']
            .iter()
            .find_map(|quote| end.strip_prefix(*quote)?.strip_suffix(*quote))
            .or(end.strip_prefix('\\'));
        // Where it ends must be beyond doubt.
        if !is_name(quoted.unwrap_or(end)) || (quoted.is_none() && body.contains("\\\n")) {
            return doubt("the end of a heredoc is not understood");
        }
        self.mention(&Arg::known(body))?;
        if quoted.is_some() {
            Ok(())
        } else {
            self.spend(body.len()).and_then(|()| self.expand(body, Place::Heredoc).map(drop))
        }
    }
}
