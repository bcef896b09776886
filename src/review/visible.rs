//! Text in which every character can be seen.

use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory as Category};
use icu_properties::{CodePointMapData, CodePointSetData};

/// More accents than this on one letter draw over the lines around it.
const MOST_ACCENTS: usize = 4;
/// A run this long could push the rest of a value out of sight.
const LONG_BLANK: usize = 40;
const TAGS: std::ops::RangeInclusive<u32> = 0xe0020..=0xe007e;

/// A text with a mark for each character that cannot be seen.
#[derive(Default)]
pub struct Visible {
    /// It is safe to print.
    pub text: String,
    /// The first few distinct characters that deserve a warning.
    pub suspects: Vec<char>,
    /// How many such characters there are in all.
    pub count: usize,
    /// The start of what the tag characters spell.
    pub smuggled: String,
}

enum Look {
    Plain,
    /// Usual where it stands, so it is marked with no warning.
    Blank,
    Suspect,
}

fn category(c: char) -> Category {
    CodePointMapData::<Category>::new().get(c)
}

fn is_accent(c: char) -> bool {
    !c.is_ascii() && matches!(category(c), Category::NonspacingMark | Category::EnclosingMark)
}

fn look(c: char, before: Option<char>, after: Option<char>) -> Look {
    let is_joiner = |c| matches!(c, '\u{200c}' | '\u{200d}');
    let is_selector = |c| matches!(c, '\u{fe0e}' | '\u{fe0f}');
    let follows_letter =
        || before.is_some_and(|b| !b.is_ascii() && !is_joiner(b) && (is_joiner(c) || !is_selector(b)));
    match c {
        ' ' | '\n' if before.is_none() || (c == ' ' && after.is_none()) => Look::Blank,
        ' '..='~' | '\n' => Look::Plain,
        '\t' => Look::Blank,
        '\r' if after == Some('\n') => Look::Blank,
        // Our own brackets, so that text cannot pass for a mark.
        '⟦' | '⟧' => Look::Blank,
        // Emoji, keycaps, and Persian and Indic words need these.
        _ if (is_joiner(c) || is_selector(c)) && (follows_letter() || after == Some('\u{20e3}')) => {
            Look::Blank
        }
        // Drawn as nothing, though Unicode does not list them as ignorable.
        '\u{2800}' | '\u{fffc}' | '\u{1d159}' => Look::Suspect,
        _ if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c) => Look::Suspect,
        _ => match category(c) {
            Category::SpaceSeparator => Look::Blank,
            Category::Control
            | Category::Format
            | Category::LineSeparator
            | Category::ParagraphSeparator
            | Category::PrivateUse
            | Category::Unassigned => Look::Suspect,
            _ => Look::Plain,
        },
    }
}

/// Such as `U+202E`.
pub fn code_point(c: char) -> String {
    format!("U+{:04X}", u32::from(c))
}

impl Visible {
    /// Keeps line breaks.
    pub fn lines(text: &str) -> Self {
        Self::of(text, true)
    }

    /// Marks line breaks too.
    pub fn line(text: &str) -> Self {
        Self::of(text, false)
    }

    fn of(text: &str, keeps_lines: bool) -> Self {
        let mut visible = Self { text: String::with_capacity(text.len()), ..Self::default() };
        let mut chars = text.chars().peekable();
        let mut before = None;
        let mut accents = 0;
        while let Some(c) = chars.next() {
            if c.is_ascii_graphic() {
                visible.text.push(c);
                before = Some(c);
                accents = 0;
                continue;
            }
            let mut run = 1;
            while chars.next_if_eq(&c).is_some() {
                run += 1;
            }
            accents = if is_accent(c) { accents + run } else { 0 };
            match look(c, before, chars.peek().copied()) {
                Look::Suspect => visible.suspect(c, run),
                Look::Blank if run > 1 && !c.is_whitespace() => visible.suspect(c, run),
                _ if accents > MOST_ACCENTS => visible.suspect(c, run),
                Look::Plain if c == '\n' && !keeps_lines => visible.mark(c, run),
                Look::Plain if run < LONG_BLANK || !c.is_whitespace() => {
                    visible.text.extend(std::iter::repeat_n(c, run));
                }
                _ => visible.mark(c, run),
            }
            before = Some(c);
        }
        visible
    }

    fn mark(&mut self, c: char, run: usize) {
        let code = u32::from(c);
        // This is `code_point` without the formatter, which is too slow for millions of marks.
        self.text.push_str("⟦U+");
        for place in (0..6).rev().filter(|place| *place < 4 || code >> (4 * place) > 0) {
            self.text.extend(char::from_digit(code >> (4 * place) & 15, 16).map(|c| c.to_ascii_uppercase()));
        }
        if run > 1 {
            self.text.extend([" ×", &run.to_string()]);
        }
        self.text.push('⟧');
    }

    fn suspect(&mut self, c: char, run: usize) {
        self.mark(c, run);
        self.count += run;
        if self.suspects.len() < 4 && !self.suspects.contains(&c) {
            self.suspects.push(c);
        }
        if TAGS.contains(&c.into()) && self.smuggled.len() < 200 {
            self.smuggled.extend(std::iter::repeat_n(char::from(u32::from(c) as u8 & 0x7f), run.min(200)));
        }
    }
}

/// One safe line of at most `longest` characters of `text`.
pub fn brief(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest).and_then(|(end, _)| text.get(..end)) {
        Some(start) => Visible::line(start.trim_end()).text + "…",
        None => Visible::line(text).text,
    }
}

#[cfg(test)]
mod tests {
    use super::Visible;

    #[test]
    fn only_what_has_no_usual_reason_is_counted() {
        let visible = Visible::lines("a\tb\u{200b}\u{200b}\u{e0041}\n👩‍💻");
        assert_eq!(visible.text, "a⟦U+0009⟧b⟦U+200B ×2⟧⟦U+E0041⟧\n👩⟦U+200D⟧💻");
        assert_eq!(visible.count, 3);
        assert_eq!(visible.smuggled, "A");
    }
}
