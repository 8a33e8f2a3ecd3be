//! Matches the commonest kind of pattern without an engine, which takes longer to set up than the rest of a schema.
//!
//! Such a pattern is a row of runs of characters from `^` to `$`, like `^[A-Z]{2}-\d+$`.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look};

use crate::text::{Text, char_at};
use crate::with_units;

/// Between `least` and `most` characters of one class.
struct Run {
    class: ClassUnicode,
    /// Whether it has each ASCII character.
    ascii: [bool; 128],
    least: u32,
    most: u32,
}

/// A pattern that matches if its runs, each taking all that it can, use up the text.
pub struct Runs(Vec<Run>);

impl Runs {
    /// The runs of a pattern in the engine's syntax, if it is of this kind.
    pub fn new(pattern: &str) -> Option<Self> {
        /// Each run is compared with those after it.
        const MOST_RUNS: usize = 64;
        let parsed = regex_syntax::parse(pattern).ok()?;
        let HirKind::Concat(parts) = parsed.kind() else { return None };
        let [first, middle @ .., last] = &parts[..] else { return None };
        if (first.kind(), last.kind()) != (&HirKind::Look(Look::Start), &HirKind::Look(Look::End)) {
            return None;
        }
        let mut runs = Vec::new();
        for part in middle {
            if let HirKind::Repetition(repeat) = part.kind() {
                let [class] = classes(&repeat.sub)?.try_into().ok()?;
                runs.push(Run::new(class, repeat.min, repeat.max.unwrap_or(u32::MAX)));
            } else {
                runs.extend(classes(part)?.into_iter().map(|class| Run::new(class, 1, 1)));
            }
        }
        let is_simple =
            runs.len() <= MOST_RUNS && (0..runs.len()).all(|at| runs[at].takes_none_of(&runs[at + 1..]));
        is_simple.then_some(Self(runs))
    }

    /// Whether the pattern matches `text`.
    pub fn is_match(&self, text: Text<'_>) -> bool {
        with_units!(text, |units| {
            let mut at = 0;
            let has_each_run = self.0.iter().all(|run| {
                let mut count = 0;
                while count < run.most
                    && let Some((code, next)) = char_at(units, at)
                    && run.contains(code)
                {
                    (count, at) = (count + 1, next);
                }
                count >= run.least
            });
            has_each_run && at == units.len()
        })
    }
}

impl Run {
    fn new(class: ClassUnicode, least: u32, most: u32) -> Self {
        let mut ascii = [false; 128];
        for range in class.ranges().iter().take_while(|range| range.start().is_ascii()) {
            ascii[range.start() as usize..=(range.end() as usize).min(127)].fill(true);
        }
        Self { class, ascii, least, most }
    }

    #[inline(always)]
    fn contains(&self, code: u32) -> bool {
        self.ascii.get(code as usize).copied().unwrap_or_else(|| self.search(code))
    }

    fn search(&self, code: u32) -> bool {
        let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
        let ranges = self.class.ranges();
        let candidate = ranges.get(ranges.partition_point(|range| range.end() < character));
        candidate.is_some_and(|range| range.start() <= character)
    }

    /// Whether it can take all that it matches without taking a character that a `later` run needs.
    fn takes_none_of(&self, later: &[Self]) -> bool {
        let reachable = later.iter().position(|run| run.least > 0).map_or(later.len(), |at| at + 1);
        self.least == self.most
            || later[..reachable].iter().all(|run| {
                let mut shared = run.class.clone();
                shared.intersect(&self.class);
                shared.ranges().is_empty()
            })
    }
}

/// The class of each character of a literal, or the one of a class.
fn classes(part: &Hir) -> Option<Vec<ClassUnicode>> {
    let only = |character| ClassUnicode::new([ClassUnicodeRange::new(character, character)]);
    match part.kind() {
        HirKind::Class(Class::Unicode(class)) => Some(vec![class.clone()]),
        HirKind::Literal(literal) => Some(str::from_utf8(&literal.0).ok()?.chars().map(only).collect()),
        _ => None,
    }
}
