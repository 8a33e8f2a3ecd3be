//! A step's parameters, compiled to write JSON text: what is fixed is written once, and copied from then on.

use super::compile::Template;
use super::declared::TypedParameter;
use super::error::{Location, Place};
use super::json_scope::{JsonCompiler, JsonError, JsonScope};
use super::render::Mode;
use super::scanner::find_opening;
use super::scope::Scope;
use super::syntax::{Language, Step};
use crate::json::Limits;
use crate::json::writer::{Style, Writer};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{OwnedText, Text};
use crate::value::stack::with_stack_for;
use crate::value::{self, Kind, Node};

/// A value that differs from row to row.
enum Hole {
    Template {
        template: Template<OwnedText>,
        location: Location,
        inline: bool,
    },
    /// A parameter whose declared type may call for a conversion.
    Typed(TypedParameter, JsonParams),
}

/// See the module's documentation.
pub struct JsonParams {
    /// Each hole, with the text before it.
    holes: Vec<(OwnedText, Hole)>,
    end: OwnedText,
    style: Style,
}

/// The declared type of a top-level parameter, by its name.
type Types<'a> = &'a dyn Fn(Text<'_>) -> Option<TypedParameter>;

impl JsonParams {
    /// Compiles an object of parameters.
    pub fn new(
        params: &Node<'_>,
        types: Types<'_>,
        compiler: &JsonCompiler<'_>,
        style: Style,
    ) -> Result<Self, OutOfMemory> {
        with_stack_for(params.height(), || {
            Recorder { types, compiler, style }.params(params, &Location::default(), 0)
        })
    }

    /// The name that each path starts from.
    pub fn roots(&self) -> Vec<Text<'_>> {
        let roots = self.holes.iter().flat_map(|(_, hole)| match hole {
            Hole::Typed(_, params) => params.roots(),
            Hole::Template { template, .. } => template
                .paths()
                .filter_map(|it| if let Step::Field(root) = &it.steps[0] { Some(root.text()) } else { None })
                .collect(),
        });
        roots.collect()
    }

    /// Appends the parameters as they resolve in `scope`. `index` is the batch item's, for errors.
    pub fn write(
        &self,
        out: &mut TextBuffer,
        scope: &JsonScope<'_, '_, '_>,
        index: Option<usize>,
    ) -> Result<(), JsonError> {
        for (before, hole) in &self.holes {
            out.push(before.text())?;
            hole.value(scope, index)?.write(&mut Writer::new(out, self.style))?;
        }
        Ok(out.push(self.end.text())?)
    }
}

impl Hole {
    #[inline]
    fn value<'a>(
        &self,
        scope: &JsonScope<'_, 'a, '_>,
        index: Option<usize>,
    ) -> Result<&'a Node<'a>, JsonError> {
        match self {
            Self::Template { template, location, inline } => {
                let mode = if *inline { Mode::AutoParse } else { Mode::Raw };
                template.resolve(scope, &mode, Place { parameter: Some(location), index })
            }
            Self::Typed(typed, params) => {
                let json = scope.string(|out| params.write(out, scope, index))?;
                let Kind::Text(text) = json.kind else { return Ok(json) };
                // Text too deep to read back is too deep for its consumer too, and is left as text.
                let resolved = value::parse(scope.row.arena, text, Limits::NONE).unwrap_or(json);
                Ok(typed.convert(scope, &resolved, index)?.unwrap_or(resolved))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Recorder<'a> {
    types: Types<'a>,
    compiler: &'a JsonCompiler<'a>,
    style: Style,
}

/// Each hole so far, by its position in the fixed text.
type Holes = Vec<(usize, Hole)>;

impl Recorder<'_> {
    fn params(self, node: &Node<'_>, location: &Location, depth: usize) -> Result<JsonParams, OutOfMemory> {
        let (mut fixed, mut holes) = (TextBuffer::utf8(), Vec::new());
        self.record(&mut Writer::new(&mut fixed, self.style), &mut holes, node, location, depth)?;
        let (fixed, mut start) = (fixed.text(), 0);
        let mut up_to = |end| OwnedText::new(fixed.slice(std::mem::replace(&mut start, end)..end));
        let holes = holes.into_iter().map(|(at, hole)| (up_to(at), hole)).collect();
        Ok(JsonParams { holes, end: up_to(fixed.len()), style: self.style })
    }

    fn record(
        self,
        writer: &mut Writer<'_>,
        holes: &mut Holes,
        node: &Node<'_>,
        location: &Location,
        depth: usize,
    ) -> Result<(), OutOfMemory> {
        match node.kind {
            Kind::Text(text) if find_opening(text, 0).is_some() => {
                let source = OwnedText::new(text);
                let Ok(template) =
                    Template::new(source.clone(), source.text(), Language::Extended, self.compiler);
                holes.push((
                    writer.value()?.text().len(),
                    Hole::Template { template, location: location.clone(), inline: depth > 1 },
                ));
                Ok(())
            }
            Kind::Array(items) => {
                writer.open(false)?;
                for (index, item) in items.iter().enumerate() {
                    self.record(writer, holes, item, &location.clone().index(index), depth + 1)?;
                }
                writer.close(false)
            }
            Kind::Object(members) => {
                writer.open(true)?;
                for member in members {
                    writer.key(member.key)?;
                    let location = location.clone().key(member.key);
                    match (depth == 0).then(|| (self.types)(member.key)).flatten() {
                        Some(typed) => holes.push((
                            writer.value()?.text().len(),
                            Hole::Typed(typed, self.params(member.value, &location, 1)?),
                        )),
                        None => self.record(writer, holes, member.value, &location, depth + 1)?,
                    }
                }
                writer.close(true)
            }
            _ => node.write(writer),
        }
    }
}
