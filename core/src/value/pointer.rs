//! JSON Pointers that share their beginnings, so that many places under one long key take little room.

use std::cell::Cell;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::Arena;
use crate::text::{Text, message};

/// One step from a container to its child.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Step<'a> {
    Key(Text<'a>),
    Index(usize),
}

impl Step<'_> {
    /// Its spelling in a pointer.
    pub fn segment(self) -> String {
        match self {
            Self::Key(key) => format!("/{}", key.to_utf8().replace('~', "~0").replace('/', "~1")),
            Self::Index(index) => format!("/{index}"),
        }
    }
}

/// A place in a value. Equal places have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointerId(usize);

/// The places that one report speaks of.
#[derive(Debug, Default)]
pub struct Pointers {
    /// Each one's parent and last segment, and its length. The root, 0, is left out.
    places: IndexMap<(PointerId, Box<str>), usize, RandomState>,
    spelled: Cell<usize>,
}

impl Pointers {
    /// The whole value.
    pub const ROOT: PointerId = PointerId(0);

    /// After this many bytes of pointers in one list, long ones are abbreviated.
    const BUDGET: usize = 16 * 1024 * 1024;
    const SHORT: usize = 200;

    /// The place that `segment` leads to from `parent`.
    pub fn child(&mut self, parent: PointerId, segment: String) -> PointerId {
        let len = self.len(parent) + segment.len();
        Arena::expect(self.places.try_reserve(1));
        PointerId(1 + self.places.insert_full((parent, segment.into()), len).0)
    }

    fn entry(&self, id: PointerId) -> Option<(PointerId, &str, usize)> {
        let ((parent, segment), len) = self.places.get_index(id.0.checked_sub(1)?)?;
        Some((*parent, segment, *len))
    }

    fn len(&self, id: PointerId) -> usize {
        self.entry(id).map_or(0, |(.., len)| len)
    }

    /// The place of the container around `id`.
    pub fn parent(&self, id: PointerId) -> Option<PointerId> {
        self.entry(id).map(|(parent, ..)| parent)
    }

    fn segments_from_end(&self, id: PointerId) -> impl Iterator<Item = &str> {
        std::iter::successors(self.entry(id), |&(parent, ..)| self.entry(parent))
            .map(|(_, segment, _)| segment)
    }

    /// Starts another list, whose first pointers are spelled in full again.
    pub fn start_list(&self) {
        self.spelled.set(0);
    }

    /// The pointer. Once a list has spelled very many long ones, `...` stands for their beginnings.
    pub fn spell(&self, id: PointerId) -> String {
        if self.spelled.get() > Self::BUDGET {
            return self.abbreviated(id);
        }
        self.spelled.set(self.spelled.get() + self.len(id));
        self.segments_from_end(id).collect::<Vec<_>>().into_iter().rev().collect()
    }

    fn abbreviated(&self, id: PointerId) -> String {
        let (mut parts, mut room) = (Vec::new(), Self::SHORT);
        for segment in self.segments_from_end(id) {
            if segment.len() > room {
                let start = (segment.len() - room..segment.len()).find(|&at| segment.is_char_boundary(at));
                parts.extend([start.map_or("", |start| &segment[start..]), "..."]);
                break;
            }
            room -= segment.len();
            parts.push(segment);
        }
        parts.into_iter().rev().collect()
    }

    /// The place as a message names it.
    pub fn describe(&self, id: PointerId) -> String {
        describe_pointer(self.abbreviated(id).as_str().into())
    }
}

/// A pointer as a message names it.
pub fn describe_pointer(pointer: Text<'_>) -> String {
    if pointer.is_empty() { "(root)".into() } else { message::excerpt(pointer, Pointers::SHORT + 3) }
}

/// The way from the root to the value that a walk has come to. A place gets an id only when it is asked for.
#[derive(Default)]
pub struct Cursor<'a> {
    /// Every place that has been asked for.
    pub pointers: Pointers,
    steps: Vec<Step<'a>>,
    /// The ids of the first few steps.
    ids: Vec<PointerId>,
}

impl<'a> Cursor<'a> {
    /// Goes down to a child.
    pub fn enter(&mut self, step: Step<'a>) {
        self.steps.push(step);
    }

    /// Goes back up.
    pub fn leave(&mut self) {
        self.steps.pop();
        self.ids.truncate(self.steps.len());
    }

    /// The way to the current place.
    pub fn steps(&self) -> &[Step<'a>] {
        &self.steps
    }

    /// The current place.
    pub fn here(&mut self) -> PointerId {
        let mut id = self.ids.last().copied().unwrap_or(Pointers::ROOT);
        for step in &self.steps[self.ids.len()..] {
            id = self.pointers.child(id, step.segment());
            self.ids.push(id);
        }
        id
    }
}
