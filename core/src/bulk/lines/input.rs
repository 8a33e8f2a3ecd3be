//! A file as people have it, compressed or in UTF-16, as a stream of UTF-8.
//!
//! A source may answer `WouldBlock` once before it waits. That passes through here, and nothing is lost.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use flate2::bufread::GzDecoder;

use crate::bulk::error::InputError;

type Source<'a> = Box<dyn Read + 'a>;

const GZIP: &[u8] = b"\x1f\x8b";

/// Turns the input into UTF-8, a piece at a time, and is told which piece is the last. For the first four bytes of an
/// input that is UTF-8 already, it gives `None`. A character that the encoding does not allow becomes the byte 0xFF.
pub type Transcode<'a> = &'a dyn Fn(&[u8], bool) -> io::Result<Option<Vec<u8>>>;

/// What `source` holds, as UTF-8.
pub fn as_utf8<'a>(source: Source<'a>, transcode: Transcode<'a>) -> io::Result<Source<'a>> {
    let (mut head, mut rest) = split_head(source)?;
    if head.starts_with(GZIP) {
        let packed: Source<'_> = Box::new(Cursor::new(head).chain(rest));
        (head, rest) =
            split_head(Box::new(Gzip(Some(GzDecoder::new(BufReader::with_capacity(1 << 16, packed))))))?;
    }
    Ok(match transcode(&head, false)? {
        Some(decoded) => Box::new(Transcoded { source: rest, transcode, decoded: Cursor::new(decoded) }),
        None => Box::new(Cursor::new(head).chain(rest)),
    })
}

/// The first four bytes, or those of a shorter first line, and the rest of the source.
fn split_head(mut source: Source<'_>) -> io::Result<(Vec<u8>, Source<'_>)> {
    let (mut head, mut len) = ([0; 4], 0);
    while len < head.len() && !matches!(head[..len], [1..0x80, b'\n', ..] | [1..0x80, 1..0x80, b'\n']) {
        match source.read(&mut head[len..]) {
            Ok(0) => return Ok((head[..len].to_vec(), Box::new(io::empty()))),
            Ok(count) => len += count,
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
    }
    Ok((head[..len].to_vec(), source))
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

struct Transcoded<'a> {
    source: Source<'a>,
    transcode: Transcode<'a>,
    decoded: Cursor<Vec<u8>>,
}

impl Read for Transcoded<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            if let count @ 1.. = self.decoded.read(out)? {
                return Ok(count);
            }
            let count = self.source.read(out)?;
            self.decoded = Cursor::new((self.transcode)(&out[..count], count == 0)?.unwrap_or_default());
            if count == 0 {
                return self.decoded.read(out);
            }
        }
    }
}
