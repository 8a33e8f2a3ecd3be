//! Builds an Arrow array from values.

use arrow_buffer::{BooleanBufferBuilder, Buffer, MutableBuffer, NullBufferBuilder};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};

use super::cells;
use crate::bulk::error::RowError;
use crate::json::writer::{Style, Writer};
use crate::schema::ColumnType;
use crate::text::OwnedText;
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::message::excerpt;
use crate::value::pointer::Step;
use crate::value::{Arena, Kind, Member, Node};

/// The Arrow type of a column.
pub fn data_type(column: &ColumnType) -> DataType {
    match column {
        ColumnType::Boolean => DataType::Boolean,
        ColumnType::Integer => DataType::Int64,
        ColumnType::Float => DataType::Float64,
        ColumnType::Text | ColumnType::Digits | ColumnType::Json => DataType::Utf8,
        ColumnType::Date => DataType::Date32,
        ColumnType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
        ColumnType::LocalTimestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        ColumnType::Decimal(places) => DataType::Decimal128(ColumnType::DECIMAL_DIGITS, places.cast_signed()),
        ColumnType::List(item) => DataType::new_list(data_type(item), true),
        ColumnType::Struct(fields) => DataType::Struct(
            fields
                .iter()
                .map(|(name, column)| Field::new(name.text().to_utf8(), data_type(column), true))
                .collect(),
        ),
    }
}

/// The members that a column has no field for, by their JSON Pointers.
pub type Extra<'a> = Vec<(String, &'a Node<'a>)>;

/// Refuses a `node` that the column cannot hold. What it has no field for is added to `extra`.
pub fn check<'a>(column: &ColumnType, node: &Node<'a>, extra: &mut Extra<'a>) -> Result<(), RowError> {
    let mut child = |step: Step<'_>, column: Option<&ColumnType>, node| {
        let known = extra.len();
        let mut checked = column.map_or(Ok(()), |column| check(column, node, extra));
        extra.extend(column.is_none().then(|| (String::new(), node)));
        if let Err(RowError::Unholdable { pointer, .. }) = &mut checked {
            pointer.insert_str(0, &step.segment());
        }
        for (pointer, _) in &mut extra[known..] {
            pointer.insert_str(0, &step.segment());
        }
        checked
    };
    let refused = match (column, node.kind) {
        (_, Kind::Null) | (ColumnType::Json, _) | (ColumnType::Boolean, Kind::Bool(_)) => return Ok(()),
        (ColumnType::Integer, _) => cells::integer(node).is_none().then_some("64-bit integers"),
        (ColumnType::Float, _) => node.exact_float().is_none_or(f64::is_infinite).then_some("64-bit floats"),
        (ColumnType::Date, _) => cells::days(node).is_none().then_some("dates"),
        (ColumnType::Timestamp, _) => cells::microseconds(node, false)
            .is_none()
            .then_some("timestamps in microseconds, with a time zone"),
        (ColumnType::LocalTimestamp, _) => cells::microseconds(node, true)
            .is_none()
            .then_some("timestamps in microseconds, without a time zone"),
        (&ColumnType::Decimal(places), _) => {
            cells::decimal(node, places).is_none().then_some("decimals of this scale")
        }
        (ColumnType::Text | ColumnType::Digits, Kind::Text(text)) => {
            text.has_surrogate().then_some("UTF-8 text")
        }
        (ColumnType::Digits, _) => None,
        (ColumnType::List(column), Kind::Array(items)) => {
            return items
                .iter()
                .enumerate()
                .try_for_each(|(at, item)| child(Step::Index(at), Some(column), item));
        }
        (ColumnType::Struct(fields), Kind::Object(members)) => {
            return members.iter().enumerate().try_for_each(|(at, member)| {
                let is_own = |field: &&(OwnedText, _)| field.0.text() == member.key;
                let field = fields.get(at).filter(is_own).or_else(|| fields.iter().find(is_own));
                child(Step::Key(member.key), field.map(|(_, column)| column), member.value)
            });
        }
        _ => Some("another type"),
    };
    refused.map_or(Ok(()), |column| {
        let value = node.to_text(Style::FILE).map(|json| excerpt(json.text(), 60)).unwrap_or_default();
        Err(RowError::Unholdable { pointer: String::new(), value, column })
    })
}

/// Checks `node`, and gives what the column has no field for as an object, after the `extra` members that are known.
pub fn extra_object<'a>(
    arena: &'a Arena,
    column: &ColumnType,
    node: &Node<'a>,
    mut extra: Extra<'a>,
) -> Result<Option<&'a Node<'a>>, RowError> {
    check(column, node, &mut extra)?;
    let members = extra.iter().map(|(pointer, value)| Member {
        key: arena.str(pointer).into(),
        key_handle: None,
        value,
    });
    Ok((!extra.is_empty()).then(|| Node::alloc(arena, Kind::Object(arena.collect(members)))))
}

/// An array that is being built.
pub struct ColumnBuilder<'a> {
    column: &'a ColumnType,
    nulls: NullBufferBuilder,
    flags: BooleanBufferBuilder,
    /// The values of any type that has a fixed width.
    numbers: MutableBuffer,
    offsets: Vec<i32>,
    text: TextBuffer,
    children: Vec<Self>,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(column: &'a ColumnType) -> Self {
        let children = match column {
            ColumnType::List(item) => vec![Self::new(item)],
            ColumnType::Struct(fields) => fields.iter().map(|(_, column)| Self::new(column)).collect(),
            _ => Vec::new(),
        };
        let (nulls, flags) = (NullBufferBuilder::new(0), BooleanBufferBuilder::new(0));
        Self {
            column,
            nulls,
            flags,
            numbers: MutableBuffer::new(0),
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
            ColumnType::Integer => self.numbers.push(cells::integer(node).unwrap_or(0)),
            ColumnType::Float => self.numbers.push(node.exact_float().unwrap_or(0.0)),
            ColumnType::Date => self.numbers.push(cells::days(node).unwrap_or(0)),
            ColumnType::Timestamp => self.numbers.push(cells::microseconds(node, false).unwrap_or(0)),
            ColumnType::LocalTimestamp => self.numbers.push(cells::microseconds(node, true).unwrap_or(0)),
            &ColumnType::Decimal(places) => self.numbers.push(cells::decimal(node, places).unwrap_or(0)),
            ColumnType::Text | ColumnType::Digits | ColumnType::Json => {
                match (self.column, node.kind) {
                    (ColumnType::Text, Kind::Text(text)) => self.text.push(text)?,
                    // An id in a file of statuses has passed no check.
                    (ColumnType::Digits, Kind::Text(text)) if !text.has_surrogate() => {
                        self.text.push(text)?;
                    }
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
                    let in_place =
                        members.get(at).filter(|member| member.key == name.text()).map(|member| member.value);
                    child.push(in_place.or_else(|| node.member(name.text())).unwrap_or(&Node::NULL))?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<ArrayData, ArrowError> {
        let buffers = match self.column {
            ColumnType::Boolean => vec![self.flags.finish().into_inner()],
            ColumnType::Integer
            | ColumnType::Float
            | ColumnType::Date
            | ColumnType::Timestamp
            | ColumnType::LocalTimestamp
            | ColumnType::Decimal(_) => vec![self.numbers.into()],
            ColumnType::Text | ColumnType::Digits | ColumnType::Json => {
                vec![Buffer::from_vec(self.offsets), Buffer::from_vec(self.text.into_bytes())]
            }
            ColumnType::List(_) => vec![Buffer::from_vec(self.offsets)],
            ColumnType::Struct(_) => Vec::new(),
        };
        let children = self.children.into_iter().map(Self::finish).collect::<Result<_, _>>()?;
        let array =
            ArrayData::builder(data_type(self.column)).len(self.nulls.len()).nulls(self.nulls.finish());
        // SAFETY: each push added one entry to every buffer of this type. Text is UTF-8: `check` refuses a
        // surrogate, and the writer escapes one.
        unsafe { array.buffers(buffers).child_data(children).skip_validation(!cfg!(debug_assertions)) }
            .build()
    }
}
