//! What can be made of a plain class's value without Python: its row, or only the verdict.

use super::parts::{Absent, Plain, Record};
use super::reader::Maker;
use super::scalars::{Date, Moment};
use crate::json::Limits;
use crate::json::string::ScannedString;
use crate::text::{Text, Unit, Utf8};
use crate::value::{self, Arena, Kind, Member, Node};

impl Plain {
    /// Whether `text` is one value that surely fits. Unless it `is_exact`, that says only that pydantic can be given the text as it is.
    pub fn accepts(&self, arena: &Arena, text: Text<'_>) -> bool {
        if self.is_exact {
            self.read(arena, text, &mut Verdict::<true>)
        } else {
            self.read(arena, text, &mut Verdict::<false>)
        }
        .is_some()
    }

    /// What pydantic writes as the JSON of that value's instance.
    pub fn row<'a>(&'a self, arena: &'a Arena, text: Text<'a>) -> Option<&'a Node<'a>> {
        self.read(arena, text, &mut Rows(arena))
    }
}

struct Verdict<const KEEPS_DIGITS: bool>;

impl<const KEEPS_DIGITS: bool> Maker<'_> for Verdict<KEEPS_DIGITS> {
    type Value = ();
    const KEEPS_DIGITS: bool = KEEPS_DIGITS;

    fn null(&mut self) -> Option<()> {
        Some(())
    }

    fn boolean(&mut self, _: bool) -> Option<()> {
        Some(())
    }

    fn integer(&mut self, _: i64) -> Option<()> {
        Some(())
    }

    fn float(&mut self, _: f64, _: Text<'_>) -> Option<()> {
        Some(())
    }

    fn text(&mut self, _: Text<'_>) -> Option<()> {
        Some(())
    }

    fn constant(&mut self, _: usize, _: Text<'_>, _: bool) -> Option<()> {
        Some(())
    }

    fn decimal(&mut self, _: &[u8]) -> Option<()> {
        Some(())
    }

    fn date(&mut self, _: Date, _: &[u8]) -> Option<()> {
        Some(())
    }

    fn moment(&mut self, _: Moment, _: &[u8]) -> Option<()> {
        Some(())
    }

    fn list(&mut self, stack: &mut Vec<()>, mark: usize, _: bool) -> Option<()> {
        self.map(stack, mark)
    }

    fn map(&mut self, stack: &mut Vec<()>, mark: usize) -> Option<()> {
        stack.truncate(mark);
        Some(())
    }

    fn record(&mut self, _: &Record, _: &mut [Option<()>]) -> Option<()> {
        Some(())
    }
}

struct Rows<'a>(&'a Arena);

type Row<'a> = Option<&'a Node<'a>>;

impl<'a> Rows<'a> {
    #[inline(always)]
    #[allow(clippy::unnecessary_wraps)] // It is what each of a maker's methods ends with.
    fn node(&self, kind: Kind<'a>) -> Row<'a> {
        Some(Node::alloc(self.0, kind))
    }
}

impl<'a> Maker<'a> for Rows<'a> {
    type Value = &'a Node<'a>;

    fn null(&mut self) -> Row<'a> {
        Some(&Node::NULL)
    }

    fn boolean(&mut self, flag: bool) -> Row<'a> {
        self.node(Kind::Bool(flag))
    }

    fn integer(&mut self, integer: i64) -> Row<'a> {
        self.node(Kind::Int(integer))
    }

    fn float(&mut self, float: f64, literal: Text<'a>) -> Row<'a> {
        let literal = match literal.to_utf8() {
            std::borrow::Cow::Borrowed(literal) if !literal.is_empty() => literal,
            _ => self.0.str(zmij::Buffer::new().format_finite(float)),
        };
        self.node(Kind::Float(float, literal))
    }

    fn text(&mut self, text: Text<'a>) -> Row<'a> {
        self.node(Kind::Text(text))
    }

    #[inline(always)]
    fn ascii<U: Unit>(&mut self, scanned: ScannedString<'a, U>, text: Text<'a>) -> Row<'a> {
        let (units, raw) = scanned.parts();
        self.text(match text {
            Text::Utf8(units) => Text::Latin1(Utf8::bytes(units)),
            Text::Latin1(_) => text,
            _ => value::string_text(self.0, U::text(units), units, raw),
        })
    }

    fn constant(&mut self, _: usize, json: Text<'a>, is_text: bool) -> Row<'a> {
        if is_text { self.text(json) } else { value::parse(self.0, json, Limits::NONE).ok() }
    }

    fn decimal(&mut self, digits: &'a [u8]) -> Row<'a> {
        self.text(Text::Latin1(digits))
    }

    fn date(&mut self, _: Date, written: &'a [u8]) -> Row<'a> {
        self.text(Text::Latin1(written))
    }

    fn moment(&mut self, moment: Moment, written: &'a [u8]) -> Row<'a> {
        let is_as_pydantics = written[10] == b'T'
            && written.get(19) != Some(&b'.')
            && (moment.offset != Some(0) || written.ends_with(b"Z"));
        self.text(if is_as_pydantics {
            Text::Latin1(written)
        } else {
            self.0.str(&moment.to_string()).into()
        })
    }

    fn list(&mut self, stack: &mut Vec<Self::Value>, mark: usize, _: bool) -> Row<'a> {
        self.node(Kind::Array(self.0.collect(stack.drain(mark..))))
    }

    fn map(&mut self, stack: &mut Vec<Self::Value>, mark: usize) -> Row<'a> {
        let member = |&[key, value]: &[Self::Value; 2]| {
            let key = if let Kind::Text(key) = key.kind { key } else { "".into() };
            Member { key, key_handle: None, value }
        };
        let members = self.0.collect(stack[mark..].as_chunks().0.iter().map(member));
        stack.truncate(mark);
        self.node(Kind::Object(members))
    }

    fn record(&mut self, record: &'a Record, values: &mut [Row<'a>]) -> Row<'a> {
        let (members, mut len) =
            (self.0.filled(values.len(), Member { key: "".into(), key_handle: None, value: &Node::NULL }), 0);
        for (field, value) in record.fields.iter().zip(values) {
            let value = match (*value, &field.absent) {
                (Some(given), _) => given,
                (_, Absent::Default(json)) => {
                    value::parse(self.0, json.as_str().into(), Limits::NONE).ok()?
                }
                _ => continue,
            };
            (members[len], len) = (Member { key: field.row_key.text(), key_handle: None, value }, len + 1);
        }
        self.node(Kind::Object(&members[..len]))
    }
}
