//! What is done to each line.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::layouts::{Layouts, Place, Values};
use super::path::RowPath;
use crate::bulk::error::RowError;
use crate::json::tape::Tape;
use crate::json::writer::{Style, Writer};
use crate::json::{Error, ErrorKind, Limits, Problem};
use crate::reply::Repairs;
use crate::response::{body_of, reply_value};
use crate::schema::{Answer, Class, Coercer, Extracted, Parser, changes, describe_change};
use crate::template::{Condition, Item, JsonParams, JsonScope, OwnFilters, Unfolder};
use crate::text::buffer::{OutOfMemory, TextBuffer};
use crate::text::{OwnedText, Text};
use crate::value::{self, Arena, Kind, Node};

/// One line, and where its row goes.
pub struct Row<'a> {
    /// The line as it came. It is valid UTF-8.
    pub line: Text<'a>,
    /// Its position among the lines that are not blank.
    pub index: usize,
    /// Emptied after each line.
    pub arena: &'a Arena,
    /// To be used again for each line.
    pub tape: &'a mut Tape,
    /// The row is appended to this, without a line end.
    pub out: &'a mut TextBuffer,
    /// Lines about the row, if they were asked for.
    pub notes: &'a mut Vec<String>,
}

/// Makes one row, and says whether its value had to be changed. The memo is what a recorder needs to know of the line.
pub type RowFn<'f, Memo = ()> = dyn FnMut(Row<'_>, &mut Memo) -> Result<bool, RowError> + 'f;

/// Something that makes a row of each line.
pub trait Job<Memo = ()>: Sync {
    /// Sets up what one thread keeps between lines, and lends `work` the function that does one.
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_, Memo>));
}

/// Sees what the threads have made of each line, in the order of the lines.
pub trait Recorder<Memo = ()> {
    /// Whether a file that is cut off, or is not JSON Lines, stops the job. Its lines would pass for failed requests.
    fn needs_whole_file(&self) -> bool {
        false
    }

    /// Notes what the `start` of a line shows, which was too large for the job.
    fn salvage(&self, _start: &[u8], _: &mut Memo) {}

    /// Says whether the line's row is written or passed over, unless the line is rejected.
    fn enter(&mut self, _: &Memo, made: Result<(), RowError>) -> Result<bool, RowError> {
        made.map(|()| true)
    }

    /// Writes the fields of a reject that come before its `error`.
    fn write_reject(
        &self,
        writer: &mut Writer<'_>,
        line: usize,
        _: &Memo,
        error: &RowError,
    ) -> Result<(), OutOfMemory> {
        writer.key("line".into())?;
        writer.literal(&line.to_string())?;
        writer.key("kind".into())?;
        writer.string(error.kind().name().into())
    }
}

impl Recorder for () {}

/// Why `line` is not JSON.
#[cold]
pub fn not_json(line: Text<'_>, error: Error) -> RowError {
    match error.kind {
        ErrorKind::OutOfMemory => RowError::OutOfMemory,
        _ => RowError::NotJson(Problem::at(line, error.shifted(line.content_span().start))),
    }
}

/// Takes a value from each line, and makes it fit a schema.
pub struct CoerceJob<'a> {
    /// Without one, the value is taken as it is.
    pub parser: Option<Parser<'a>>,
    /// The value is at the first of these that is there, and neither null nor blank. Without any it is the whole line.
    pub paths: Vec<RowPath>,
    /// Whether text is a reply to look into.
    pub extract: bool,
    /// Fields of the line, to put before the value's own.
    pub keep: Vec<(OwnedText, RowPath)>,
    /// Whether to note each change.
    pub explain: bool,
    /// The limits on JSON inside the line.
    pub limits: Limits,
    /// How rows are written.
    pub style: Style,
}

impl Job for CoerceJob<'_> {
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_>)) {
        let class = self.parser.and_then(|parser| parser.class).map(Class::fork);
        let parser = self.parser.map(|parser| Parser { class: class.as_deref(), ..parser });
        let layouts = &mut Layouts::default();
        work(&mut |row, ()| self.row(parser, layouts, row));
    }
}

impl CoerceJob<'_> {
    /// `layouts` have the place of each of the paths, and then of each kept field.
    fn row(
        &self,
        parser: Option<Parser<'_>>,
        layouts: &mut Layouts<Vec<Place>>,
        Row { line, arena, tape, out, notes, .. }: Row<'_>,
    ) -> Result<bool, RowError> {
        let (text, mut values) = (line.content(), Values::default());
        let all_paths = || self.paths.iter().chain(self.keep.iter().map(|(_, path)| path));
        let places = if self.paths.is_empty() { None } else { layouts.read(arena, text, &mut values) };
        let item = if self.paths.is_empty() {
            match value::parse(arena, text, self.limits) {
                Ok(node) => Item::Node(node),
                // A line may be a reply as it stands.
                Err(_) if self.extract && text.byte_at(0) != b'"' => {
                    Item::Node(Node::alloc(arena, Kind::Text(text)))
                }
                Err(error) => return Err(not_json(line, error)),
            }
        } else {
            if places.is_none() || cfg!(debug_assertions) {
                tape.rebuild(text, self.limits)
                    .map_err(|error| not_json(line, error))
                    .inspect_err(|_| assert!(places.is_none()))?;
            }
            Item::Text(text, tape)
        };
        let found: SmallVec<[_; 4]> = match places {
            Some(places) => {
                places.iter().map(|place| place.value(arena, &values).map(|(_, node)| node)).collect()
            }
            None if self.paths.is_empty() => SmallVec::new(),
            None => {
                layouts.learn(text, tape, |lesson| all_paths().map(|path| lesson.follow(path)).collect());
                SmallVec::new()
            }
        };
        let at = |index: usize, path: &RowPath| {
            let ordinary = || path.value(item, arena, self.limits);
            let json = |node: Option<&Node<'_>>| node.map(|node| node.as_json(arena));
            debug_assert!(
                found.get(index).is_none_or(|&own| ordinary().is_ok_and(|node| json(node) == json(own)))
            );
            found.get(index).map_or_else(ordinary, |&node| Ok(node))
        };
        let source = match item {
            Item::Node(node) => node,
            Item::Text(..) => self.first_value(at)?,
        };
        let as_it_is = Ok((Extracted { source, value: source, repairs: Repairs::empty() }, source));
        let (found, value) =
            parser.map_or(as_it_is, |parser| convert(parser, arena, source, self.extract))?;
        let is_changed = found.is_changed();
        if self.explain {
            let (changes, pointers) = changes(found.source, found.value);
            notes.extend(changes.iter().map(|change| describe_change(change, &pointers)));
        }
        let mut writer = Writer::new(out, self.style);
        if self.keep.is_empty() {
            value.write(&mut writer)?;
            return Ok(is_changed);
        }
        let Kind::Object(members) = value.kind else { return Err(RowError::NoObject) };
        writer.open(true)?;
        for (index, (name, path)) in (self.paths.len()..).zip(&self.keep) {
            if value.member(name.text()).is_some() {
                return Err(RowError::Clash { name: name.text().to_utf8().into_owned() });
            }
            writer.key(name.text())?;
            at(index, path)?
                .ok_or_else(|| RowError::NothingAt { paths: path.written.clone() })?
                .write(&mut writer)?;
        }
        for member in members {
            writer.key(member.key)?;
            member.value.write(&mut writer)?;
        }
        writer.close(true)?;
        Ok(is_changed)
    }

    fn first_value<'n>(
        &self,
        at: impl Fn(usize, &RowPath) -> Result<Option<&'n Node<'n>>, RowError>,
    ) -> Result<&'n Node<'n>, RowError> {
        let mut blank = None;
        for (index, path) in self.paths.iter().enumerate() {
            match at(index, path)? {
                // Where a value is only selected, null is one like any other.
                Some(node) if self.parser.is_none() || !is_nothing(node) => return Ok(node),
                found => blank = blank.or(found.filter(|node| !matches!(node.kind, Kind::Null))),
            }
        }
        if let Some(blank) = blank {
            return Ok(blank);
        }
        Err(RowError::NothingAt {
            paths: self.paths.iter().map(|path| path.written.as_str()).collect::<Vec<_>>().join(" or "),
        })
    }
}

/// What has been found, and its row.
type Converted<'a> = Result<(Extracted<'a>, &'a Node<'a>), RowError>;

/// What `parser` makes of `source`.
pub fn convert<'a>(
    parser: Parser<'a>,
    arena: &'a Arena,
    source: &'a Node<'a>,
    extract: bool,
) -> Converted<'a> {
    let answer = match source.kind {
        Kind::Text(reply) if extract && parser.class.is_some() && body_of(parser, reply).is_none() => {
            Some(Answer::Reply(reply))
        }
        _ => None,
    };
    with_row(parser, arena, answer, || find(parser, arena, source, extract))
}

fn find<'a>(
    parser: Parser<'a>,
    arena: &'a Arena,
    source: &'a Node<'a>,
    extract: bool,
) -> Result<Extracted<'a>, RowError> {
    match (source.kind, extract) {
        (Kind::Text(reply), true) => reply_value(parser, arena, reply).map_err(RowError::Refused),
        _ => match Coercer::check_parsed(source).and_then(|()| parser.parsed(arena, source, extract)) {
            // A coercer takes nothing for a call without arguments, but here it would be an empty row.
            Ok(Extracted { value: Node { kind: Kind::Object(_), .. }, .. }) | Err(_)
                if is_nothing(source) =>
            {
                Err(RowError::Blank)
            }
            found => found.map_err(RowError::Refused),
        },
    }
}

/// What `find` gives. Its row is the value, or the JSON of its class's instance. A plain class reads the `answer` by itself.
#[inline(always)]
pub fn with_row<'a>(
    parser: Parser<'a>,
    arena: &'a Arena,
    answer: Option<Answer<'a>>,
    find: impl FnOnce() -> Result<Extracted<'a>, RowError>,
) -> Converted<'a> {
    let Some(class) = parser.class else { return find().map(|found| (found, found.value)) };
    let is_same = |one: &Node<'_>, other: &Node<'_>| one.as_json(arena) == other.as_json(arena);
    if let Some(row) =
        answer.and_then(|answer| parser.plain_json(answer)).and_then(|(plain, json)| plain.row(arena, json))
    {
        debug_assert!(
            class_row(class, arena, find())
                .is_ok_and(
                    |(found, own)| changes(found.source, found.value).0.is_empty() && is_same(own, row)
                )
        );
        return Ok((Extracted::AS_WRITTEN, row));
    }
    let (found, row) = class_row(class, arena, find())?;
    debug_assert!(
        class
            .plain()
            .and_then(|plain| plain.row(arena, found.value.as_json(arena)))
            .is_none_or(|own| found.is_changed() || is_same(own, row))
    );
    Ok((found, row))
}

fn class_row<'a>(
    class: &'a dyn Class,
    arena: &'a Arena,
    found: Result<Extracted<'a>, RowError>,
) -> Converted<'a> {
    let json = class.finish(arena, found.as_ref().ok().map(|found| found.value)).map_err(RowError::Crash)?;
    let found = found?;
    let Some(json) = json else {
        return Ok((
            found,
            class
                .plain()
                .and_then(|plain| plain.row(arena, found.value.as_json(arena)))
                .unwrap_or(found.value),
        ));
    };
    let row = value::parse(arena, json, Limits::NONE).map_err(|error| not_json(json, error))?;
    Coercer::check_parsed(row).map_err(RowError::Refused)?;
    Ok((found, row))
}

fn is_nothing(node: &Node<'_>) -> bool {
    match node.kind {
        Kind::Null => true,
        Kind::Text(text) => text.content().is_empty() || text.content() == "null".into(),
        _ => false,
    }
}

/// Resolves a step's parameters with each line as the item.
pub struct RenderJob<'a> {
    /// The parameters.
    pub params: &'a JsonParams,
    /// What an item must meet to get a row.
    pub condition: Option<&'a Condition<OwnedText>>,
    /// What calls the engine's own filters.
    pub filters: &'a dyn OwnFilters,
    /// What else the templates can read.
    pub context: &'a Node<'a>,
    /// The name that they know the item by.
    pub alias: Text<'a>,
    /// The limits on JSON inside the line and the context.
    pub limits: Limits,
}

/// Whether an item has failed the condition.
#[derive(Default)]
pub struct PassedOver(bool);

impl Recorder<PassedOver> for () {
    fn enter(&mut self, memo: &PassedOver, made: Result<(), RowError>) -> Result<bool, RowError> {
        made.map(|()| !memo.0)
    }
}

impl Job<PassedOver> for RenderJob<'_> {
    fn with_worker(&self, work: &mut dyn FnMut(&mut RowFn<'_, PassedOver>)) {
        let (lasting, buffer) = (Arena::default(), &RefCell::default());
        let shared = &Unfolder::new(&lasting, self.limits);
        work(&mut |Row { line, index, arena, tape, out, .. }, PassedOver(is_passed_over)| {
            let text = line.content();
            tape.rebuild(text, self.limits).map_err(|error| not_json(line, error))?;
            let (row, item) =
                (&Unfolder::new(arena, self.limits), Some((self.alias, Item::Text(text, tape), index)));
            let scope =
                &JsonScope { context: self.context, shared, row, item, buffer, filters: Some(self.filters) };
            *is_passed_over =
                self.condition.map(|condition| condition.holds(scope, None)).transpose()? == Some(false);
            if !*is_passed_over {
                self.params.write(out, scope, None)?;
            }
            Ok(false)
        });
    }
}
