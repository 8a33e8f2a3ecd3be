//! The layouts that one thread has met in a file, each with what its job has learnt from it.

use super::path::RowPath;
use crate::json::Limits;
use crate::json::layout::{Freedom, Layout, Taken};
use crate::json::tape::{Tape, TokenId};
use crate::text::{Text, Utf8};
use crate::value::{self, Arena, Kind, Node};

/// The most values that are taken from a line.
const MOST_TAKEN: usize = 12;
const MOST_LAYOUTS: usize = 6;
const LONGEST_LINE: usize = 1 << 16;
/// To learn one takes about as long as to read two lines. So that is done at most once in this many.
const LINES_A_LESSON: usize = 64;

/// The values that have been taken from a line.
pub type Values<'a> = [Taken<'a>; MOST_TAKEN];

/// Where a line of some layout has one value.
pub enum Place {
    Absent,
    /// It is this JSON in each of them.
    Same(Box<[u8]>),
    Taken(usize),
}

impl Place {
    /// Its JSON text, and its value.
    #[inline]
    pub fn value<'a>(&self, arena: &'a Arena, values: &Values<'a>) -> Option<(&'a [u8], &'a Node<'a>)> {
        let json = match *self {
            Self::Absent => return None,
            Self::Same(ref json) => arena.copy(json),
            Self::Taken(at) => match values[at] {
                Taken { json, text: Some(text) } => {
                    return Some((json, Node::alloc(arena, Kind::Text(text))));
                }
                Taken { json, .. } => json,
            },
        };
        Some((json, Arena::expect(value::parse(arena, Text::from_utf8(json), Limits::NONE))))
    }
}

/// What a job finds out about one line, to read others like it. A scalar that it does not mention may be any.
pub struct Lesson<'l> {
    pub line: &'l [u8],
    tape: &'l Tape,
    freedoms: foldhash::HashMap<TokenId, Freedom>,
    taken: usize,
}

impl Lesson<'_> {
    pub fn restrict(&mut self, token: TokenId, freedom: Freedom) {
        self.freedoms.insert(token, freedom);
    }

    /// Has the value at `token` handed over. `None` if that cannot be done.
    pub fn take(&mut self, token: Option<TokenId>) -> Option<Place> {
        let Some(token) = token else { return Some(Place::Absent) };
        let (start, text) = (self.tape.start(token), Text::Utf8(Utf8::from_bytes(self.line)));
        match self.freedoms.get(&token) {
            Some(&Freedom::Taken(at)) => Some(Place::Taken(at)),
            Some(Freedom::None) | None if self.line[start] == b'n' => Some(Place::Same((*b"null").into())),
            Some(Freedom::None) if !matches!(self.line[start], b'{' | b'[') => {
                let end = value::parse_at(&Arena::default(), text, start, Limits::NONE).ok()?.1;
                Some(Place::Same(self.line[start..end].into()))
            }
            None | Some(Freedom::Any) if self.taken < MOST_TAKEN => {
                self.restrict(token, Freedom::Taken(self.taken));
                self.taken += 1;
                Some(Place::Taken(self.taken - 1))
            }
            _ => None,
        }
    }

    /// The same for what `path` leads to.
    pub fn follow(&mut self, path: &RowPath) -> Option<Place> {
        self.take(path.token(Text::Utf8(Utf8::from_bytes(self.line)), self.tape).ok()?)
    }
}

pub struct Layouts<T> {
    known: Vec<(Layout, T)>,
    credit: usize,
    /// It goes up with each line that fits none. Past a limit, they are seldom tried.
    misses: usize,
}

impl<T> Default for Layouts<T> {
    fn default() -> Self {
        Self { known: Vec::new(), credit: MOST_LAYOUTS * LINES_A_LESSON, misses: 0 }
    }
}

/// The bytes of a line that is not too long to have a layout.
fn bytes_of(line: Text<'_>) -> Option<&[u8]> {
    if let Text::Utf8(units) = line {
        Some(Utf8::bytes(units)).filter(|bytes| bytes.len() <= LONGEST_LINE)
    } else {
        None
    }
}

impl<T> Layouts<T> {
    /// What goes with the layout of `line`, whose values are then `taken`.
    pub fn read<'a>(&mut self, arena: &'a Arena, line: Text<'a>, taken: &mut Values<'a>) -> Option<&mut T> {
        const MOST_MISSES: usize = 256;
        self.credit = (self.credit + 1).min(MOST_LAYOUTS * LINES_A_LESSON);
        self.misses += 1;
        let line = bytes_of(line).filter(|_| self.misses < MOST_MISSES || self.misses.is_multiple_of(16))?;
        let room = &|len| arena.filled(len, 0);
        let at = self.known.iter().position(|(layout, _)| layout.read(line, taken, room).is_some())?;
        self.misses = self.misses.min(MOST_MISSES).saturating_sub(4);
        // The commonest find their way to the front.
        self.known.swap(at, at.saturating_sub(1));
        Some(&mut self.known[at.saturating_sub(1)].1)
    }

    /// Keeps what `learn` finds in `line`, unless that has been tried too often.
    #[inline(always)]
    pub fn learn(&mut self, line: Text<'_>, tape: &Tape, learn: impl FnOnce(&mut Lesson<'_>) -> Option<T>) {
        let Some((line, credit)) = bytes_of(line).zip(self.credit.checked_sub(LINES_A_LESSON)) else {
            return;
        };
        self.credit = credit;
        let mut lesson = Lesson { line, tape, freedoms: foldhash::HashMap::default(), taken: 0 };
        let Some(learnt) = learn(&mut lesson) else { return };
        if let Some(layout) =
            Layout::of(line, tape, |token| lesson.freedoms.get(&token).copied().unwrap_or(Freedom::Any))
        {
            self.known.truncate(MOST_LAYOUTS - 1);
            self.known.push((layout, learnt));
        }
    }
}
