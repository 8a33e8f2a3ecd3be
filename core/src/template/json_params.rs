//! A step's parameters, compiled to write JSON text: what is fixed is written once, and copied from then on.

use super::declared::Declared;
use super::error::Cause;
use super::hole::{Hole, Position, TypedParameter};
use super::json_scope::{EvalError, JsonCompiler, JsonScope};
use super::scope::Scope;
use super::syntax::{Step, find_opening};
use crate::json::writer::{Style, Writer};
use crate::json::{Limits, WriteError};
use crate::text::buffer::TextBuffer;
use crate::text::{OwnedText, Text};
use crate::value::stack::with_stack_for;
use crate::value::{self, Kind, Node, pointer};

/// A value that differs from row to row.
enum Variable {
    Template(Hole<OwnedText>),
    Typed(TypedParameter, JsonParams),
}

/// Fixed JSON text, and the holes between its pieces.
pub struct JsonParams {
    /// Each variable, with the text before it.
    variables: Vec<(OwnedText, Variable)>,
    end: OwnedText,
    style: Style,
}

/// What tells a step's parameters to convert a value.
#[derive(Clone, Copy)]
pub struct Signals<'a> {
    /// The declared type of a parameter, by its name.
    pub types: &'a dyn Fn(Text<'_>) -> Declared,
    /// Whether text that holds a dict or list is parsed inside a dict or list.
    pub auto_parse: bool,
}

impl Signals<'_> {
    /// None at all.
    pub const NONE: Self = Self { types: &|_| Declared::Any, auto_parse: false };
}

impl JsonParams {
    /// Compiles an object of parameters.
    pub fn new(
        params: &Node<'_>,
        signals: Signals<'_>,
        compiler: &JsonCompiler<'_>,
        style: Style,
    ) -> Result<Self, EvalError> {
        let recorder = Recorder { signals, compiler, style };
        with_stack_for(params.height(), || {
            recorder.params(|writer, variables| recorder.parameters(writer, variables, params))
        })
    }

    /// The name that each path starts from.
    pub fn roots(&self) -> Vec<Text<'_>> {
        let roots = self.variables.iter().flat_map(|(_, variable)| match variable {
            Variable::Typed(_, params) => params.roots(),
            Variable::Template(hole) => hole
                .template
                .paths()
                .filter_map(
                    |(path, _)| if let Step::Field(root) = &path.steps[0] { Some(root.text()) } else { None },
                )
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
    ) -> Result<(), EvalError> {
        for (before, variable) in &self.variables {
            out.push(before.text())?;
            let (value, position) = match variable {
                Variable::Template(hole) => (hole.value(scope, index)?, &hole.position),
                Variable::Typed(typed, params) => (params.conformed(typed, scope, index)?, typed.position()),
            };
            let written = scope.write_json(out, &value, self.style)?;
            written.map_err(|unwritable| position.error(index, Cause::Unwritable(unwritable)))?;
        }
        Ok(out.push(self.end.text())?)
    }

    /// The value of one parameter, with its declared type.
    #[inline(never)]
    fn conformed<'a>(
        &self,
        typed: &TypedParameter,
        scope: &JsonScope<'_, 'a, '_>,
        index: Option<usize>,
    ) -> Result<&'a Node<'a>, EvalError> {
        let mut json = TextBuffer::default();
        self.write(&mut json, scope, index)?;
        let resolved = value::parse(scope.row.arena, scope.row.arena.text(json.text()), Limits::NONE)
            .map_err(|_| typed.position().error(index, Cause::Unwritable(WriteError::TooDeep)))?;
        typed.conform(scope, resolved, index)
    }
}

#[derive(Clone, Copy)]
struct Recorder<'a> {
    signals: Signals<'a>,
    compiler: &'a JsonCompiler<'a>,
    style: Style,
}

/// Each variable so far, by its position in the fixed text.
type Variables = Vec<(usize, Variable)>;

impl Recorder<'_> {
    fn params(
        self,
        record: impl FnOnce(&mut Writer<'_>, &mut Variables) -> Result<(), EvalError>,
    ) -> Result<JsonParams, EvalError> {
        let (mut fixed, mut variables) = (TextBuffer::utf8(), Vec::new());
        record(&mut Writer::new(&mut fixed, self.style), &mut variables)?;
        let (fixed, mut start) = (fixed.text(), 0);
        let mut up_to = |end| OwnedText::new(fixed.slice(std::mem::replace(&mut start, end)..end));
        let variables = variables.into_iter().map(|(at, variable)| (up_to(at), variable)).collect();
        Ok(JsonParams { variables, end: up_to(fixed.len()), style: self.style })
    }

    fn parameters(
        self,
        writer: &mut Writer<'_>,
        variables: &mut Variables,
        params: &Node<'_>,
    ) -> Result<(), EvalError> {
        writer.open(true)?;
        for member in params.members() {
            writer.key(member.key)?;
            let position = Position::of_parameter(member.key, (self.signals.types)(member.key), false);
            match TypedParameter::at(&position).filter(|_| template_in(member.value).is_none()) {
                Some(typed) => {
                    let inner = self.params(|writer, variables| {
                        self.record(writer, variables, member.value, &position)
                    })?;
                    variables.push((writer.value()?.text().len(), Variable::Typed(typed, inner)));
                }
                None => self.record(writer, variables, member.value, &position)?,
            }
        }
        Ok(writer.close(true)?)
    }

    fn record(
        self,
        writer: &mut Writer<'_>,
        variables: &mut Variables,
        node: &Node<'_>,
        position: &Position,
    ) -> Result<(), EvalError> {
        if let Some(text) = template_in(node) {
            let source = OwnedText::new(text);
            let Ok(hole) = Hole::new(
                source.clone(),
                source.text(),
                position.clone(),
                self.signals.auto_parse,
                self.compiler,
            );
            variables.push((writer.value()?.text().len(), Variable::Template(hole?)));
            return Ok(());
        }
        match node.kind {
            Kind::Array(items) => {
                writer.open(false)?;
                for (index, item) in items.iter().enumerate() {
                    self.record(
                        writer,
                        variables,
                        item,
                        &position.clone().child(pointer::Step::Index(index)),
                    )?;
                }
                Ok(writer.close(false)?)
            }
            Kind::Object(members) => {
                writer.open(true)?;
                for member in members {
                    writer.key(member.key)?;
                    self.record(
                        writer,
                        variables,
                        member.value,
                        &position.clone().child(pointer::Step::Key(member.key)),
                    )?;
                }
                Ok(writer.close(true)?)
            }
            _ if node.check_finite().is_err() => {
                Err(position.error(None, Cause::Unwritable(WriteError::NotFinite)).into())
            }
            _ => Ok(node.write(writer)?),
        }
    }
}

fn template_in<'a>(node: &Node<'a>) -> Option<Text<'a>> {
    match node.kind {
        Kind::Text(text) => find_opening(text, 0).map(|_| text),
        _ => None,
    }
}
