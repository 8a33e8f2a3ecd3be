//! Finds the value that a reply is in the middle of, to show it while the rest is still coming.
//!
//! It reads each character once, and pauses wherever a marker may be cut off. What the answer is, only the search of
//! the whole reply decides.

use super::reasoning::{self, Marker, Markers, may_start_marker};
use crate::json::Limits;
use crate::json::stream::Stream;
use crate::text::buffer::OutOfMemory;
use crate::text::{Text, Unit, Utf8, byte_at, is_space, skip_while};

/// No marker of reasoning has more bytes.
const LONGEST_MARKER: usize = 64;

#[derive(Clone, Copy)]
enum State {
    Start,
    /// Without markers, the prompt has opened it, and any closer ends it.
    Reasoning(Option<&'static Markers>),
    Prose,
    /// After a value that broke off, whose pieces must not be taken for values.
    Pieces,
}

/// A value that starts at this position.
type Found = (usize, Stream);

/// How far the search has come, between one piece of the reply and the next.
pub struct Preview {
    at: usize,
    state: State,
    open: Option<Found>,
    /// The last value that has ended or broken off.
    shown: Option<Found>,
}

impl Preview {
    /// With `reasoning_open`, the reply starts in the middle of its reasoning.
    pub fn new(reasoning_open: bool) -> Self {
        Self {
            at: 0,
            state: if reasoning_open { State::Reasoning(None) } else { State::Start },
            open: None,
            shown: None,
        }
    }

    /// The value to show, and where it starts.
    pub fn value(&self) -> Option<&Found> {
        self.open.as_ref().filter(|(_, open)| self.may_replace(open)).or(self.shown.as_ref())
    }

    /// A citation such as `[1]` does not take the place of an earlier value.
    fn may_replace(&self, later: &Stream) -> bool {
        self.shown.is_none() || later.position() > "[1, 2]".len()
    }

    /// Reads what is new in `reply`. A value starts with one of `openers`, and once whole is shown if it `is_wanted`.
    pub fn advance(
        &mut self,
        reply: &[u8],
        openers: &[u8],
        is_wanted: &dyn Fn(Text<'_>) -> bool,
    ) -> Result<(), OutOfMemory> {
        let text = Utf8::from_bytes(reply);
        while self.at < text.len() {
            if self.open.is_some() {
                self.read_value(reply, is_wanted)?;
                continue;
            }
            match self.state {
                State::Start => {
                    self.at = skip_while(text, self.at, is_space);
                    if reasoning::may_become_opening(text, self.at) {
                        break;
                    }
                    self.state = reasoning::opening_at(text, self.at)
                        .map_or(State::Prose, |markers| State::Reasoning(Some(markers)));
                }
                State::Reasoning(Some(markers)) => {
                    let Some(end) = markers.end(text, self.at) else {
                        self.at = self.at.max(text.len().saturating_sub(LONGEST_MARKER));
                        break;
                    };
                    (self.at, self.state) = (end, State::Prose);
                }
                _ => {
                    if !self.read_prose(text, openers) {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes one step, unless it must wait for more.
    fn read_prose(&mut self, text: &[Utf8], openers: &[u8]) -> bool {
        let byte = byte_at(text, self.at);
        let may_be_marker = matches!(byte, b'<' | b'[') || may_start_marker(byte);
        match (may_be_marker.then(|| reasoning::marker_at(text, self.at)).flatten(), self.state) {
            (Some(Marker::Closer(end)), _) => (self.at, self.state, self.shown) = (end, State::Prose, None),
            (Some(Marker::Opener(end, markers)), _) => {
                (self.at, self.state) = (end, State::Reasoning(Some(markers)));
            }
            _ if may_be_marker && reasoning::may_become_marker(text, self.at) => return false,
            (_, State::Prose) if openers.contains(&byte) => {
                self.open = Some((self.at, Stream::new(Limits::NONE)));
            }
            _ => self.at += 1,
        }
        true
    }

    fn read_value(&mut self, reply: &[u8], is_wanted: &dyn Fn(Text<'_>) -> bool) -> Result<(), OutOfMemory> {
        let Some((start, stream)) = &mut self.open else { return Ok(()) };
        // In growing pieces, so that a bracket in the prose does not copy all that follows it.
        let wanted_end = reply.len().min(self.at + 16 + self.at - *start);
        let end = (wanted_end..reply.len()).find(|&at| reply[at] & 0xC0 != 0x80).unwrap_or(reply.len());
        stream.feed(Utf8::text(Utf8::from_bytes(&reply[self.at..end])))?;
        self.at = end;
        let Some((start, stream)) =
            self.open.take_if(|(_, stream)| stream.has_value() || stream.problem().is_some())
        else {
            return Ok(());
        };
        self.at = start + stream.position().max(1);
        let is_value = if stream.has_value() {
            is_wanted(stream.text().slice(0..stream.position()))
        } else {
            stream.frames().iter().any(|frame| frame.key.as_ref().is_some_and(|key| key.end > 0))
        };
        if is_value && !stream.has_value() {
            self.state = State::Pieces;
        }
        if is_value && self.may_replace(&stream) {
            self.shown = Some((start, stream));
        }
        Ok(())
    }
}
