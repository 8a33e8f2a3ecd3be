//! A file as people have it, compressed or in UTF-16, as a stream of UTF-8.
//!
//! A source may answer `WouldBlock` once before it waits. That passes through here, and nothing is lost.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use super::error::InputError;

type Source<'a> = Box<dyn Read + 'a>;

const GZIP: &[u8] = b"\x1f\x8b";
const OTHER_FORMATS: [(&[u8], &str); 7] = [
    (b"PK\x03\x04", "zip"),
    (b"BZh", "bzip2"),
    (b"\xfd7zX", "xz"),
    (b"\x28\xb5\x2f\xfd", "Zstandard"),
    (b"\x04\x22\x4d\x18", "LZ4"),
    (b"PAR1", "Parquet"),
    (b"ARRO", "Arrow"),
];

/// What `source` holds, as UTF-8. A character that its encoding does not allow becomes the byte 0xFF.
pub fn as_utf8(source: Source<'_>) -> io::Result<Source<'_>> {
    let (mut head, mut source) = peek(source, 4)?;
    if head.starts_with(GZIP) {
        let member = GzDecoder::new(BufReader::with_capacity(1 << 16, source));
        (head, source) = peek(Box::new(Gzip(Some(member))), 4)?;
    }
    // A pipe is waited on for more only if it may be one of these.
    if let Some((_, name)) = OTHER_FORMATS.iter().find(|(signature, _)| head.starts_with(signature)) {
        (head, source) = peek(source, 16)?;
        // Some signatures are letters, with which a text may start too.
        if !head.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace()) {
            return Err(io::Error::other(InputError::OtherFormat(name)));
        }
    }
    // By the byte order mark, or by the zeros around a first character that is ASCII.
    let (width, is_big_endian) = match head[..] {
        [0xFF, 0xFE, 0, 0] | [1..0x80, 0, 0, 0] => (4, false),
        [0, 0, 0xFE, 0xFF] | [0, 0, 0, 1..0x80] => (4, true),
        [0xFF, 0xFE, ..] | [1..0x80, 0, ..] => (2, false),
        [0xFE, 0xFF, ..] | [0, 1..0x80, ..] => (2, true),
        _ => return Ok(source),
    };
    Ok(Box::new(Wide { source, width, is_big_endian, undecoded: Vec::new(), decoded: Cursor::default() }))
}

/// The first four bytes, or those of a shorter first line; and the source with them put back.
fn peek(mut source: Source<'_>, wanted: usize) -> io::Result<(Vec<u8>, Source<'_>)> {
    let (mut head, mut len) = (vec![0; wanted], 0);
    while len < head.len() && !matches!(head[..len], [1..0x80, b'\n', ..] | [1..0x80, 1..0x80, b'\n']) {
        match source.read(&mut head[len..]) {
            Ok(0) => return Ok((head[..len].to_vec(), Box::new(Cursor::new(head[..len].to_vec())))),
            Ok(count) => len += count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    Ok((head[..len].to_vec(), Box::new(Cursor::new(head[..len].to_vec()).chain(source))))
}

/// The members of a gzip file, and the zeros that a tape or a block device may have added. It is `None` at the end.
struct Gzip<'a>(Option<GzDecoder<BufReader<Source<'a>>>>);

impl Gzip<'_> {
    fn read_members(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            if let count @ 1.. = member.read(out)? {
                return Ok(count);
            }
            let rest = member.get_mut().fill_buf()?;
            match rest.iter().take_while(|&&byte| byte == 0).count() {
                _ if rest.is_empty() => self.0 = None,
                0 => self.0 = self.0.take().map(|ended| GzDecoder::new(ended.into_inner())),
                zeros => member.get_mut().consume(zeros),
            }
        }
        Ok(0)
    }
}

impl Read for Gzip<'_> {
    /// Tells the decoder's own errors from its source's.
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.read_members(out).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => io::Error::other(InputError::GzipCutOff),
            ErrorKind::InvalidInput | ErrorKind::InvalidData => {
                io::Error::other(InputError::GzipDamaged(error.to_string()))
            }
            _ => error,
        })
    }
}

/// UTF-16 or UTF-32.
struct Wide<'a> {
    source: Source<'a>,
    width: usize,
    is_big_endian: bool,
    undecoded: Vec<u8>,
    decoded: Cursor<Vec<u8>>,
}

impl Wide<'_> {
    /// Decodes every whole character that has come, and at the end of the input whatever is left.
    fn decode(&mut self, is_end: bool) {
        let unit = |bytes: &[u8]| {
            let value = bytes.iter().fold(0, |value, &byte| value << 8 | u32::from(byte));
            if self.is_big_endian { value } else { value.swap_bytes() >> (32 - 8 * self.width) }
        };
        let (mut units, mut used) = (self.undecoded.chunks_exact(self.width).map(unit).peekable(), 0);
        let mut out = Vec::with_capacity(self.undecoded.len());
        while let Some(mut code) = units.next() {
            if self.width == 2 && (0xD800..0xDC00).contains(&code) {
                if units.peek().is_none() && !is_end {
                    break;
                }
                if let Some(low) = units.next_if(|low| (0xDC00..0xE000).contains(low)) {
                    (code, used) = (0x1_0000 + ((code - 0xD800) << 10) + (low - 0xDC00), used + 2);
                }
            }
            used += self.width;
            match char::from_u32(code) {
                Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
                None => out.push(0xFF),
            }
        }
        self.undecoded.drain(..used);
        if is_end && !std::mem::take(&mut self.undecoded).is_empty() {
            out.push(0xFF);
        }
        self.decoded = Cursor::new(out);
    }
}

impl Read for Wide<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            if let count @ 1.. = self.decoded.read(out)? {
                return Ok(count);
            }
            let count = self.source.read(out)?;
            self.undecoded.extend_from_slice(&out[..count]);
            self.decode(count == 0);
            if count == 0 {
                return self.decoded.read(out);
            }
        }
    }
}
