//! Builds an Arrow array from values.

use std::fmt::{self, Display};

use arrow_buffer::{BooleanBufferBuilder, Buffer, NullBufferBuilder};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field};

use crate::json::writer::{Style, Writer};
use crate::schema::ColumnType;
use crate::text::OwnedText;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::message::excerpt;
use crate::value::decimal::Decimal;
use crate::value::pointer::{Step, describe_pointer};
use crate::value::{Arena, Kind, Node, SPARSE_FLOATS};

/// The Arrow type of a column.
pub fn data_type(column: &ColumnType) -> DataType {
    match column {
        ColumnType::Boolean => DataType::Boolean,
        ColumnType::Integer => DataType::Int64,
        ColumnType::Float => DataType::Float64,
        ColumnType::Text | ColumnType::Json => DataType::Utf8,
        ColumnType::List(item) => DataType::new_list(data_type(item), true),
        ColumnType::Struct(fields) => DataType::Struct(
            fields.iter().map(|(name, it)| Field::new(name.text().to_utf8(), data_type(it), true)).collect(),
        ),
    }
}

/// A part of a value that its column cannot hold.
pub struct Unholdable {
    pointer: String,
    value: String,
    column: &'static str,
}

impl Display for Unholdable {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}: {} cannot be held in a column of {}",
            describe_pointer(self.pointer.as_str().into()),
            self.value,
            self.column
        )
    }
}

/// The float that a number is. For an integer it must be exact.
#[allow(clippy::cast_precision_loss)] // That is checked.
fn float_of(node: &Node<'_>) -> Option<f64> {
    match node.kind {
        Kind::Float(float, _) => Some(float),
        Kind::Int(integer) if (integer as f64).abs() < SPARSE_FLOATS => Some(integer as f64),
        _ => node
            .decimal()
            .and_then(|digits| digits.parse().ok().filter(|float: &f64| format!("{float:.0}") == digits)),
    }
}

fn integer_of(node: &Node<'_>) -> Option<i64> {
    match node.kind {
        Kind::Int(integer) => Some(integer),
        _ => Decimal::parse(&node.decimal()?).filter(Decimal::is_whole).and_then(|exact| {
            match exact.to_integer(&Arena::default())? {
                Kind::Int(integer) => Some(integer),
                _ => None,
            }
        }),
    }
}

/// Whether a column can hold `node`, and if so whether that leaves out keys.
pub fn check(column: &ColumnType, node: &Node<'_>) -> Result<bool, Unholdable> {
    let child = |step: Step<'_>, column, node| {
        check(column, node).map_err(|fault| Unholdable { pointer: step.segment() + &fault.pointer, ..fault })
    };
    let refused = match (column, node.kind) {
        (_, Kind::Null) | (ColumnType::Json, _) | (ColumnType::Boolean, Kind::Bool(_)) => return Ok(false),
        (ColumnType::Integer, _) => integer_of(node).is_none().then_some("64-bit integers"),
        (ColumnType::Float, _) => float_of(node).is_none().then_some("64-bit floats"),
        (ColumnType::Text, Kind::Text(text)) => text.has_surrogate().then_some("UTF-8 text"),
        (ColumnType::List(column), Kind::Array(items)) => {
            return items
                .iter()
                .enumerate()
                .try_fold(false, |any, (at, item)| Ok(any | child(Step::Index(at), column, item)?));
        }
        (ColumnType::Struct(fields), Kind::Object(members)) => {
            return members.iter().enumerate().try_fold(false, |any, (at, member)| {
                let is_own = |field: &&(OwnedText, _)| field.0.text() == member.key;
                let field = fields.get(at).filter(is_own).or_else(|| fields.iter().find(is_own));
                Ok(any
                    | field
                        .map_or(Ok(true), |(_, column)| child(Step::Key(member.key), column, member.value))?)
            });
        }
        _ => Some("another type"),
    };
    refused.map_or(Ok(false), |column| {
        let value = node.to_text(Style::FILE).map(|json| excerpt(json.text(), 60)).unwrap_or_default();
        Err(Unholdable { pointer: String::new(), value, column })
    })
}

/// An array that is being built.
pub struct ColumnBuilder<'a> {
    column: &'a ColumnType,
    nulls: NullBufferBuilder,
    flags: BooleanBufferBuilder,
    /// The bits of integers or of floats.
    numbers: Vec<u64>,
    offsets: Vec<i32>,
    text: TextBuffer,
    children: Vec<Self>,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(column: &'a ColumnType) -> Self {
        let children = match column {
            ColumnType::List(item) => vec![Self::new(item)],
            ColumnType::Struct(fields) => fields.iter().map(|it| Self::new(&it.1)).collect(),
            _ => Vec::new(),
        };
        let (nulls, flags) = (NullBufferBuilder::new(0), BooleanBufferBuilder::new(0));
        Self {
            column,
            nulls,
            flags,
            numbers: Vec::new(),
            offsets: vec![0],
            text: TextBuffer::utf8(),
            children,
        }
    }

    /// Appends null, or a value that has passed [`check`].
    pub fn push(&mut self, node: &Node<'_>) -> Result<(), OutOfMemory> {
        let is_valid = !matches!(node.kind, Kind::Null);
        self.nulls.append(is_valid);
        match self.column {
            ColumnType::Boolean => self.flags.append(matches!(node.kind, Kind::Bool(true))),
            ColumnType::Integer => self.numbers.push(integer_of(node).unwrap_or(0).cast_unsigned()),
            ColumnType::Float => self.numbers.push(float_of(node).unwrap_or(0.0).to_bits()),
            ColumnType::Text | ColumnType::Json => {
                match (self.column, node.kind) {
                    (ColumnType::Text, Kind::Text(text)) => self.text.push(text)?,
                    _ if is_valid => node.write(&mut Writer::new(&mut self.text, Style::FILE))?,
                    _ => {}
                }
                self.offsets.push(self.text.bytes().len().try_into().map_err(|_| OutOfMemory)?);
            }
            ColumnType::List(_) => {
                node.items().iter().try_for_each(|item| self.children[0].push(item))?;
                self.offsets.push(self.children[0].nulls.len().try_into().map_err(|_| OutOfMemory)?);
            }
            ColumnType::Struct(fields) => {
                let members = if let Kind::Object(members) = node.kind { members } else { &[] };
                for (at, (child, (name, _))) in self.children.iter_mut().zip(fields).enumerate() {
                    // Models mostly keep the schema's order.
                    let in_place = members.get(at).filter(|it| it.key == name.text()).map(|it| it.value);
                    child.push(in_place.or_else(|| node.member(name.text())).unwrap_or(&Node::NULL))?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<ArrayData, ArrowError> {
        let buffers = match self.column {
            ColumnType::Boolean => vec![self.flags.finish().into_inner()],
            ColumnType::Integer | ColumnType::Float => vec![Buffer::from_vec(self.numbers)],
            ColumnType::Text | ColumnType::Json => {
                vec![Buffer::from_vec(self.offsets), Buffer::from_vec(self.text.into_bytes())]
            }
            ColumnType::List(_) => vec![Buffer::from_vec(self.offsets)],
            ColumnType::Struct(_) => Vec::new(),
        };
        let children = self.children.into_iter().map(Self::finish).collect::<Result<_, _>>()?;
        let array =
            ArrayData::builder(data_type(self.column)).len(self.nulls.len()).nulls(self.nulls.finish());
        // SAFETY: each push added one entry to every buffer of this type, and text is UTF-8 without surrogates.
        unsafe { array.buffers(buffers).child_data(children).skip_validation(!cfg!(debug_assertions)) }
            .build()
    }
}
