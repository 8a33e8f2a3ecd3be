//! A form of a value that is the same for all values that are equal as JSON.

use std::borrow::Cow;

use super::decimal::Decimal;
use super::stack::with_stack_for;
use super::{Arena, Kind, Node};
use crate::text::{Text, Utf8};

/// From here on, not every integer is a float.
pub const SPARSE_FLOATS: f64 = 9_007_199_254_740_992.0;

/// Whether no two of `values` are equal as JSON.
pub fn are_distinct(values: &[&Node<'_>]) -> bool {
    let mut seen = foldhash::HashSet::default();
    values.len() < 2 || values.iter().all(|value| seen.insert(value.canonical()))
}

impl Node<'_> {
    /// The number in decimal, exactly: a float is its shortest spelling, or the integer that it is.
    pub fn decimal(&self) -> Option<Cow<'_, str>> {
        Some(match self.kind {
            Kind::Int(integer) => integer.to_string().into(),
            Kind::BigInt(digits) => digits.into(),
            Kind::Float(_, literal) if self.has_inexact_float() => {
                Decimal::parse(literal)?.canonical().into()
            }
            Kind::Float(value, _) if value.is_nan() => return None,
            Kind::Float(value, _) if value.abs() < SPARSE_FLOATS => {
                zmij::Buffer::new().format(value).to_owned().into()
            }
            Kind::Float(value, _) => format!("{:.1}", value.clamp(f64::MIN, f64::MAX)).into(),
            _ => return None,
        })
    }

    /// The float that a number is. For an integer it must be exact.
    #[allow(clippy::cast_precision_loss)] // That is checked.
    pub fn exact_float(&self) -> Option<f64> {
        match self.kind {
            Kind::Float(float, _) => Some(float),
            Kind::Int(integer) if (integer as f64).abs() < SPARSE_FLOATS => Some(integer as f64),
            _ => {
                let digits = self.decimal()?;
                digits.parse().ok().filter(|float: &f64| format!("{float:.0}") == digits)
            }
        }
    }

    /// Bytes that two values share only if they are equal. Key order and a number's spelling do not count.
    pub fn canonical(&self) -> Vec<u8> {
        let mut out = Vec::new();
        with_stack_for(self.height(), || self.write_canonical(&mut out));
        out
    }

    fn write_canonical(&self, out: &mut Vec<u8>) {
        // No character has this byte in UTF-8.
        const END: u8 = 0xFF;
        let write_text = |out: &mut Vec<u8>, text: Text<'_>| {
            Arena::expect(out.try_reserve(4 * text.len() + 1));
            out.extend(text.codes().map(Utf8::encode).flat_map(|(bytes, len)| bytes.into_iter().take(len)));
            out.push(END);
        };
        match self.kind {
            Kind::Null => out.push(b'n'),
            Kind::Bool(flag) => out.push(if flag { b't' } else { b'f' }),
            Kind::Int(_) | Kind::BigInt(_) | Kind::Float(..) => {
                let number = self.decimal().and_then(|decimal| Some(Decimal::parse(&decimal)?.canonical()));
                out.push(b'#');
                write_text(out, number.unwrap_or_default().as_str().into());
            }
            Kind::Text(text) => {
                out.push(b'"');
                write_text(out, text);
            }
            Kind::Array(items) => {
                out.push(b'[');
                for item in items {
                    item.write_canonical(out);
                }
                out.push(END);
            }
            Kind::Object(members) => {
                let mut sorted = members.to_vec();
                sorted.sort_unstable_by(|left, right| left.key.codes().cmp(right.key.codes()));
                out.push(b'{');
                for member in sorted {
                    out.push(b':');
                    write_text(out, member.key);
                    member.value.write_canonical(out);
                }
                out.push(END);
            }
        }
    }
}
