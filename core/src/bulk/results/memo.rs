//! What the thread that reads a line tells the ledger about it.

use std::hash::{BuildHasher, Hasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::response::{JsonSource, Source};
use crate::schema::Lenient;
use crate::text::{Text, Utf8};

/// Stands for an id of any length. It is 128 bits of a hash with a secret key, so no two ids can be made to share one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IdKey([u64; 2]);

#[derive(Default)]
pub struct Memo {
    /// The line's id, and where its JSON text stands in the line.
    pub id: Option<(IdKey, Range<usize>)>,
    pub tokens: [u64; 2],
    /// The rule of each change.
    pub changes: SmallVec<[Lenient; 8]>,
    pub is_requests_fault: bool,
}

impl Memo {
    /// Notes the `id` in `line`, unless it is empty. The number 7 and the text "7" are one id.
    pub fn note_id(&mut self, line: Text<'_>, id: JsonSource<'_>) {
        static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        let (span, offset) = (id.span(), line.content_span().start);
        let span = span.start + offset..span.end + offset;
        let spelling = id.as_text().unwrap_or_else(|| line.slice(span.clone()));
        let bytes = match spelling {
            Text::Latin1(bytes) => bytes,
            Text::Utf8(units) => Utf8::bytes(units),
            _ => unreachable!("a line is UTF-8"),
        };
        let mut hasher = KEYS.build_hasher();
        hasher.write(bytes);
        let first = hasher.finish();
        hasher.write_u8(0xFF);
        let key = IdKey([first, hasher.finish()]);
        self.id = (!bytes.is_empty()).then_some((key, span));
    }
}
