//! The headers of gpt-oss's and Muse's messages, which say whether one is reasoning, text or a call.

use super::call::{Fault, TextCall};
use super::cursor::{Cursor, Pattern};
use super::objects::{read_arguments, without_namespace};

/// What ends a message.
pub const ENDS: [Pattern; 5] = ["<|call|>", "<|end|>", "<|return|>", "<|eom|>", "<|eot|>"];
/// What starts a header whose special tokens have been stripped.
pub const STRIPPED: [Pattern; 3] = ["assistantcommentary", "assistantfinal", "assistantanalysis"];

#[derive(Default)]
pub struct Header<'a> {
    is_analysis: bool,
    recipient: &'a [u8],
    /// Whether the text ends inside it.
    pub is_cut: bool,
}

impl<'a> Header<'a> {
    /// Passes the header that is here, if there is one.
    pub fn read(cursor: &mut Cursor<'a>) -> Option<Self> {
        const PIECES: [Pattern; 7] =
            ["<|message|>", "to=", "<|channel|>", "<|start|>", "<|constrain|>", "json", "code"];
        const MOST_PIECES: usize = 8;
        let (mut header, start) = (Self::default(), cursor.at);
        if let Ok(index) = cursor.one_of(STRIPPED, Fault::NoCall) {
            header.is_analysis = index == 2;
            if cursor.end_of(" to=").is_err() {
                return Some(header);
            }
        }
        for _ in 0..MOST_PIECES {
            match cursor.one_of(PIECES, Fault::NoCall) {
                Ok(0) => return Some(header).filter(|_| cursor.at - start > PIECES[0].len()),
                Ok(1) => header.recipient = cursor.name(),
                Ok(2) => header.is_analysis = cursor.name() == b"analysis",
                Ok(3 | 4) => _ = cursor.name(),
                Ok(_) => {}
                Err(Fault::Cut) if cursor.at > start => {
                    (cursor.at, header.is_cut) = (cursor.text.len(), true);
                    return Some(header);
                }
                Err(_) => {
                    return Some(header).filter(|header| header.is_call() && cursor.end_of(" {").is_ok());
                }
            }
        }
        None
    }

    pub fn is_call(&self) -> bool {
        !matches!(self.recipient, b"" | b"self" | b"user" | b"commentary" | b"assistant")
    }

    pub fn is_reasoning(&self) -> bool {
        self.recipient == b"self" || self.is_analysis && !self.is_call()
    }
}

/// Reads a message that has a recipient.
pub fn read_call<'a>(
    cursor: &mut Cursor<'a>,
    call: &mut TextCall<'a>,
    is_tool: &dyn Fn(&[u8]) -> bool,
) -> Result<(), Fault> {
    let header = Header::read(cursor).ok_or(Fault::NoCall)?;
    let name = without_namespace(header.recipient);
    // The type of its content may be stuck to the name.
    call.name = name.strip_suffix(b"json").filter(|&bare| !is_tool(name) && is_tool(bare)).unwrap_or(name);
    cursor.skip_blanks();
    if cursor.peek() != b'{' {
        return Err(cursor.fault(Fault::Broken("its arguments are not a JSON object")));
    }
    read_arguments(cursor, call)
}

/// Where the reasoning ends that starts here.
pub fn end_of_reasoning(cursor: Cursor<'_>, is_stripped: bool) -> Option<usize> {
    let ends: &[Pattern] = if is_stripped {
        &STRIPPED
    } else {
        &["<|end|>", "<|eom|>", "<|start|>assistant", "<|channel|>final"]
    };
    let starts = memchr::memchr_iter(ends[0].as_bytes()[0], cursor.rest()).map(|len| cursor.at + len);
    starts.into_iter().find(|&at| ends.iter().any(|end| cursor.text[at..].starts_with(end.as_bytes())))
}
