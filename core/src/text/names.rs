//! A map from the names in a schema, in which text of any width is looked up without being copied.

use std::cmp::Ordering;

use super::{OwnedText, Text};

/// Values by name, in order of the names' length. Of two equal names, the first is kept.
pub struct Names<T>(Box<[(OwnedText, T)]>);

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self(Box::default())
    }
}

fn by_length(left: Text<'_>, right: Text<'_>) -> Ordering {
    left.char_count().cmp(&right.char_count()).then_with(|| match (left, right) {
        (Text::Latin1(left), Text::Latin1(right)) => left.cmp(right),
        _ => left.codes().cmp(right.codes()),
    })
}

impl<T> FromIterator<(OwnedText, T)> for Names<T> {
    fn from_iter<I: IntoIterator<Item = (OwnedText, T)>>(entries: I) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by(|left, right| by_length(left.0.text(), right.0.text()));
        entries.dedup_by(|later, earlier| later.0 == earlier.0);
        Self(entries.into())
    }
}

impl<T> Names<T> {
    /// The value of `name`.
    #[inline(always)]
    pub fn get(&self, name: Text<'_>) -> Option<&T> {
        /// Up to here, a scan is quicker than a search.
        const FEW: usize = 16;
        if self.0.len() > FEW {
            return self.search(name);
        }
        // A loop, since the compiler leaves `find` out of line.
        for (known, value) in &self.0 {
            if known.is(name) {
                return Some(value);
            }
        }
        None
    }

    fn search(&self, name: Text<'_>) -> Option<&T> {
        self.0.binary_search_by(|(known, _)| by_length(known.text(), name)).ok().map(|at| &self.0[at].1)
    }

    /// Each name with its value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Text<'_>, &T)> {
        self.0.iter().map(|(name, value)| (name.text(), value))
    }

    /// Each name.
    pub fn names(&self) -> impl ExactSizeIterator<Item = Text<'_>> {
        self.0.iter().map(|(name, _)| name.text())
    }

    /// Whether it has no name.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
