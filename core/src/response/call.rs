//! A tool call, and the many ways in which servers send its pieces.

use smallvec::SmallVec;

use super::parts::{Call, CallKind, Response, Target};
use super::source::Source;
use crate::json::{Checker, FailureKind, Limits, parse_value, validate};
use crate::schema::DEFAULT_NAMESPACES;
use crate::text::buffer::TextBuffer;
use crate::text::{Text, Utf8};

/// The paths of a call's id, name and arguments.
pub(super) type Paths = [&'static str; 3];

impl Response {
    /// Begins a call with what `source` has, and gives its position.
    pub(super) fn add_call(
        &mut self,
        choice: i64,
        source: &impl Source,
        [id, name, arguments]: Paths,
    ) -> Option<usize> {
        let (id, name) = (source.whole_string(id), source.string(name));
        let own = self.has_room(id.len() + name.len(), 1).then(|| self.choice(choice))??;
        // Some servers say that they have stopped after each of several calls.
        own.has_ended = false;
        let at = own.calls.len();
        let has_own_end =
            !arguments.is_empty() && source.at(arguments).is_none_or(|given| given.as_text().is_none());
        own.calls.push(Call { has_own_end, ..Call::new(id, name) });
        self.add_arguments(choice, at, source, arguments);
        Some(at)
    }

    /// Adds the arguments at `path`, which are an object or a piece of text.
    pub(super) fn add_arguments(&mut self, choice: i64, at: usize, source: &impl Source, path: &str) {
        let Some(arguments) = source.at(path) else { return };
        match arguments.as_text().ok_or_else(|| arguments.to_json()) {
            Ok(piece) => self.push(choice, Target::Call(at), piece),
            Err(Ok(json)) => self.push(choice, Target::Call(at), json.text()),
            Err(Err(reason)) => {
                self.with_call(choice, at, |call| call.fault = Some((FailureKind::Invalid, reason)));
            }
        }
    }

    pub(super) fn with_call(&mut self, choice: i64, at: usize, change: impl FnOnce(&mut Call)) {
        self.choices.get_mut(&choice).and_then(|choice| choice.calls.get_mut(at)).map(change);
    }

    /// Takes back a recent call, which the provider has answered itself.
    pub(super) fn remove_call(&mut self, id: &str) {
        const RECENT: usize = 100;
        let Some(calls) = self.choices.get_mut(&0).map(|choice| &mut choice.calls) else { return };
        let mut closed = calls.iter().enumerate().rev().take(RECENT).take_while(|(_, call)| !call.is_cut);
        if let Some((at, _)) = closed.find(|(_, call)| !id.is_empty() && call.id == id) {
            calls.remove(at);
            self.revision += 1;
        }
    }

    /// Keeps the calls so far from running: the model that made them has declined, and another has taken over.
    pub(super) fn decline_calls(&mut self) {
        self.decline_calls_but(|_| false);
    }

    pub(super) fn decline_calls_but(&mut self, is_later: impl Fn(&Call) -> bool) {
        let calls = self.choices.get_mut(&0).into_iter().flat_map(|choice| choice.calls.iter_mut().rev());
        for call in calls.take_while(|call| !call.is_declined()).filter(|call| !is_later(call)) {
            call.fault = Some((
                FailureKind::Declined,
                "the model that made this call then declined the request".into(),
            ));
        }
    }

    /// Adds a piece of a call that says by its `index`, its id or its name which call it belongs to, and gives that call's position.
    pub(super) fn add_call_piece(
        &mut self,
        index: i64,
        piece: &impl Source,
        paths @ [id, name, arguments]: Paths,
    ) -> Option<usize> {
        let (id, name, number) = (piece.whole_string(id), piece.string(name), piece.integer("index"));
        let choice = self.choice(index)?;
        let latest =
            number.map_or(choice.calls.len().checked_sub(1), |number| choice.by_index.get(&number).copied());
        let known = match latest.map(|at| &choice.calls[at]) {
            _ if id.is_empty() => latest.filter(|_| number.is_some() || name.is_empty()),
            Some(call) if call.id == id || call.id.is_empty() && number.is_some() => latest,
            // Two calls may share an id, if their indexes differ.
            None if number.is_some() => None,
            _ => choice.by_id.get(&id).copied(),
        };
        let at = known.or_else(|| self.add_call(index, piece, [paths[0], paths[1], ""]))?;
        let choice = self.choice(index)?;
        choice.by_index.extend(number.map(|number| (number, at)));
        let call = &mut choice.calls[at];
        let (is_renamed, has_arguments) = (
            !name.is_empty() && !call.name.is_empty() && call.name != name,
            !call.arguments.bytes().is_empty(),
        );
        // Under one index and without ids, another name is another call.
        if is_renamed && (has_arguments || call.id.is_empty()) {
            if !has_arguments {
                call.fault = Some((
                    FailureKind::Ambiguous,
                    "its name may go on in the next piece of the stream".into(),
                ));
            }
            let next = self.add_call(index, piece, paths)?;
            self.choice(index)?.by_index.extend(number.map(|number| (number, next)));
            return Some(next);
        } else if name.starts_with(&call.name) {
            call.name = name;
        } else if is_renamed && call.name.len() < 1000 {
            call.name += &name;
        }
        if call.id.is_empty() {
            call.id.clone_from(&id);
        }
        if !id.is_empty() && choice.by_id.len() < choice.calls.len() {
            choice.by_id.insert(id, at);
        }
        match piece.at(arguments).as_ref().and_then(Source::as_text) {
            Some(text) => self.add_piece_of_arguments(index, at, text),
            None => self.add_arguments(index, at, piece, arguments),
        }
        Some(at)
    }

    /// Some servers send all the arguments so far in each piece. While that may be so, only the last is kept.
    fn add_piece_of_arguments(&mut self, index: i64, at: usize, piece: Text<'_>) {
        let call = &mut self.choices[&index].calls[at];
        let (so_far, mut rest) = (call.arguments.text(), piece);
        if let Some(earlier) = call.earlier.as_mut().filter(|_| !piece.is_empty() && !so_far.is_empty()) {
            let start = piece.head(so_far.char_count());
            if start == so_far {
                earlier.push(so_far.len());
                rest = piece.slice(start.len()..piece.len());
                self.has_room(usize::from(rest.is_empty()), 0);
            } else if let Some(earlier) = call.earlier.take().filter(|earlier| !earlier.is_empty()) {
                let last = std::mem::replace(&mut call.arguments, TextBuffer::utf8());
                self.revision += 1;
                for len in earlier.into_iter().chain([last.bytes().len()]) {
                    self.push(index, Target::Call(at), last.text().slice(0..len));
                }
            }
        }
        self.push(index, Target::Call(at), rest);
    }
}

impl Call {
    pub(super) fn new(id: String, name: String) -> Self {
        Self {
            id,
            name,
            arguments: TextBuffer::utf8(),
            namespace: String::new(),
            caller: String::new(),
            kind: CallKind::Function,
            fault: None,
            has_own_end: false,
            writer: None,
            is_cut: false,
            earlier: Some(Vec::new()),
        }
    }

    /// Its namespace, unless that is one which the provider makes up for a tool that is in none.
    pub fn own_namespace(&self) -> Option<&str> {
        Some(&*self.namespace)
            .filter(|&namespace| namespace != self.name && !DEFAULT_NAMESPACES.contains(&namespace))
    }

    /// Whether it is a whole call of a function, with nothing odd about it.
    pub(super) fn is_plain(&self) -> bool {
        self.kind == CallKind::Function
            && self.fault.is_none()
            && !self.is_cut
            && self.namespace.is_empty()
            && self.earlier.as_ref().is_none_or(Vec::is_empty)
    }

    pub(super) fn is_declined(&self) -> bool {
        matches!(self.fault, Some((FailureKind::Declined, _)))
    }

    /// The pieces joined, if each began with the one before and yet together they are JSON, as `{"a":` and `{"a":1}}` are.
    pub(super) fn joined_pieces(&self) -> Option<Vec<u8>> {
        /// No value nests itself more often than this by chance.
        const MOST_PIECES: usize = 8;
        let earlier = self.earlier.as_ref().filter(|earlier| (1..MOST_PIECES).contains(&earlier.len()))?;
        let last = self.arguments.bytes();
        let joined: Vec<u8> = earlier.iter().flat_map(|&len| &last[..len]).chain(last).copied().collect();
        validate(Utf8::from_bytes(joined.trim_ascii()), Limits::NONE).is_ok().then_some(joined)
    }
}

/// The objects that stand in a row in `arguments`, and whatever follows them, without those that are empty.
pub(super) fn without_empty_objects(arguments: &[u8]) -> SmallVec<[&[u8]; 2]> {
    let (mut rest, mut parts) = (arguments.trim_ascii(), SmallVec::new());
    let may_be_several =
        memchr::memchr_iter(b'}', rest).any(|end| rest[end + 1..].trim_ascii_start().starts_with(b"{"));
    while !rest.is_empty() {
        let end = may_be_several
            .then(|| parse_value(Utf8::from_bytes(rest), 0, &mut Checker(Limits::NONE)).ok())
            .flatten();
        let is_in_a_row = |&end: &usize| rest[0] == b'{' && rest[end..].trim_ascii_start().starts_with(b"{");
        let (part, after) = rest.split_at(end.filter(is_in_a_row).unwrap_or(rest.len()));
        let is_empty = matches!(part, [b'{', inside @ .., b'}'] if inside.trim_ascii().is_empty());
        parts.extend((!is_empty).then_some(part));
        rest = after.trim_ascii_start();
    }
    parts
}
