//! The fields of a row: its id, what is kept of its line, and its value.

use crate::bulk::columns::cells::{self, Extra};
use crate::bulk::error::RowError;
use crate::bulk::lines::RowPath;
use crate::json::writer::{Style, Writer};
use crate::schema::{Coercer, ColumnType, Types};
use crate::text::buffer::TextBuffer;
use crate::text::message::double_quoted;
use crate::text::{OwnedText, Text};
use crate::value::{Arena, Kind, Node};

const ID: &str = "custom_id";
const VALUE: &str = "value";

/// The names and order of the fields of a row.
pub struct RowLayout {
    /// The names of the id, the kept fields, and last the field for keys that have no other place.
    names: Vec<OwnedText>,
    pub(super) kept: Vec<RowPath>,
    /// Where a line has its id, if not where a provider puts it.
    pub id: Option<RowPath>,
    /// Whether the value's fields are the row's own. If not, it has one field for the value.
    is_spread: bool,
    /// The type of the value, if the rows are for a table.
    column: Option<ColumnType>,
}

impl RowLayout {
    /// `coercer` has the schema of the values. Says why not, if two fields would have one name.
    pub fn new(
        coercer: Coercer<'_>,
        keep: Vec<(OwnedText, RowPath)>,
        id: Option<RowPath>,
        column: Option<ColumnType>,
    ) -> Result<Self, String> {
        let is_spread = coercer.schema.wanted() == Types::OBJECT
            && column.as_ref().is_none_or(|column| matches!(column, ColumnType::Struct(_)));
        let is_values = |name| if is_spread { coercer.declares(name) } else { name == VALUE.into() };
        let kept = || keep.iter().map(|(name, _)| name.text());
        if kept().any(|name| name == ID.into()) {
            return Err(format!("each row has its {ID} already, so no kept field can have that name"));
        } else if let Some(name) = kept().chain([ID.into()]).find(|&name| is_values(name)) {
            return Err(format!(
                "a row would have two fields called {}: the schema's, and one from the line. Rename one",
                double_quoted(name)
            ));
        }
        let mut extra = String::from("extra");
        let own_fields = if let Some(ColumnType::Struct(fields)) = &column { &fields[..] } else { &[] };
        let columns =
            || own_fields.iter().map(|(name, _)| name.text()).chain(kept()).filter(|_| column.is_some());
        while is_spread && coercer.declares(extra.as_str().into())
            || columns().any(|name| folded(name) == extra)
            || kept().any(|name| name == extra.as_str().into())
        {
            extra.push('_');
        }
        let names = [ID.into()]
            .into_iter()
            .chain(kept())
            .chain([extra.as_str().into()])
            .map(OwnedText::new)
            .collect();
        let layout =
            Self { names, kept: keep.into_iter().map(|(_, path)| path).collect(), id, is_spread, column };
        layout.row_type().as_ref().map_or(Ok(()), check_names).map(|()| layout)
    }

    /// Whether this member of a line is its id, or is kept.
    pub(super) fn takes(&self, key: Text<'_>) -> bool {
        self.id.is_none() && [ID, "key", "recordId"].into_iter().any(|id| key == id.into())
            || self.kept.iter().chain(&self.id).any(|path| path.starts_with(key))
    }

    fn own_names(&self) -> impl Iterator<Item = Text<'_>> {
        self.names[..=self.kept.len()].iter().map(OwnedText::text)
    }

    fn extra(&self) -> Text<'_> {
        self.names[self.kept.len() + 1].text()
    }

    /// The type of a whole row, if the rows are for a table.
    pub fn row_type(&self) -> Option<ColumnType> {
        let mut fields: Vec<_> =
            self.own_names().map(|name| (OwnedText::new(name), ColumnType::Digits)).collect();
        match self.column.clone()? {
            ColumnType::Struct(own) if self.is_spread => fields.extend(own),
            column => fields.push((OwnedText::new(VALUE), column)),
        }
        fields.push((OwnedText::new(self.extra()), ColumnType::Json));
        Some(ColumnType::Struct(fields))
    }

    /// Appends the row with the `own` fields of its line, as JSON or as a table's cells.
    pub(super) fn write<'a>(
        &self,
        out: &mut TextBuffer,
        style: Style,
        arena: &'a Arena,
        own: impl Iterator<Item = Result<&'a Node<'a>, RowError>>,
        value: &'a Node<'a>,
        ignored: impl FnOnce() -> Extra<'a>,
    ) -> Result<(), RowError> {
        let mut own = own.map(|field| {
            let field = field?;
            field.check_finite().map(|()| field).map_err(|error| RowError::Refused(Box::new(error.into())))
        });
        let Some(column) = &self.column else {
            return self.write_json(&mut Writer::new(out, style), arena, own, value);
        };
        let mut extra = ignored();
        out.push_array([1])?;
        own.try_for_each(|field| cells::write(out, &ColumnType::Digits, field?, &mut Vec::new()))?;
        match column {
            ColumnType::Struct(fields) if self.is_spread => {
                cells::write_fields(out, fields, value.members(), &mut extra)?;
            }
            _ => cells::write(out, column, value, &mut extra)?,
        }
        cells::write_extra(out, arena, &extra)
    }

    fn write_json<'a>(
        &self,
        writer: &mut Writer<'_>,
        arena: &'a Arena,
        own: impl Iterator<Item = Result<&'a Node<'a>, RowError>>,
        value: &'a Node<'a>,
    ) -> Result<(), RowError> {
        writer.open(true)?;
        for (name, field) in self.own_names().zip(own) {
            writer.key(name)?;
            field?.write(writer)?;
        }
        let mut displaced = Vec::new();
        for member in value.members().iter().filter(|_| self.is_spread) {
            if self.names.iter().any(|name| name.is(member.key)) {
                displaced.push(*member);
            } else {
                writer.key(member.key)?;
                member.value.write(writer)?;
            }
        }
        if !self.is_spread {
            writer.key(VALUE.into())?;
            value.write(writer)?;
        } else if !displaced.is_empty() {
            writer.key(self.extra())?;
            Node::alloc(arena, Kind::Object(arena.copy(&displaced))).write(writer)?;
        }
        Ok(writer.close(true)?)
    }
}

fn folded(name: Text<'_>) -> String {
    name.to_utf8().to_lowercase()
}

/// Spark refuses a table whose names differ only in letter case, and other readers rename one.
fn check_names(column: &ColumnType) -> Result<(), String> {
    let mut seen = foldhash::HashMap::default();
    match column {
        ColumnType::List(item) => check_names(item),
        ColumnType::Struct(fields) => {
            fields.iter().try_for_each(|(name, field)| match seen.insert(folded(name.text()), name.text()) {
                Some(other) => Err(format!(
                    "the columns {} and {} differ only in letter case, which many readers ignore. Rename one",
                    double_quoted(other),
                    double_quoted(name.text())
                )),
                None => check_names(field),
            })
        }
        _ => Ok(()),
    }
}
