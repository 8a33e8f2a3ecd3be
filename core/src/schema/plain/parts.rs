//! The parts that a plain class is made of, from the description that `_pydantic/_plain.py` writes.

use std::ops::{Bound, RangeInclusive};

use serde_json::Value;

use crate::schema::compile::Runs;
use crate::text::{Names, OwnedText, Text};

pub(super) type PartId = usize;
pub(super) type Bounds<T> = (Bound<T>, Bound<T>);

/// What a class reads, as far as that can be known without it.
pub struct Plain {
    pub(super) parts: Vec<Part>,
    pub(super) root: PartId,
    /// Whether what it accepts needs no word from pydantic. If not, it only shows that a value needs no care of ours.
    pub is_exact: bool,
    /// Whether it also knows how an instance is written as JSON.
    pub has_rows: bool,
    /// Whether a value of it may look like the echo of a schema.
    pub(crate) may_be_schema: bool,
}

pub(super) enum Part {
    /// One that is not on the list. No value fits it.
    Unknown,
    Any,
    Boolean,
    Integer(RangeInclusive<i64>),
    Float(Bounds<f64>),
    Decimal(Box<DecimalRule>),
    Text(RangeInclusive<usize>, Option<Box<Matcher>>),
    /// Each word, and each other value's JSON, with the number of its constant.
    Literal(Names<usize>, Vec<(String, usize)>),
    Date,
    /// With whether it must have a time zone, if that matters.
    Moment(Option<bool>),
    /// A time or a duration, as text that cannot be taken for a number.
    Clock,
    Nullable(PartId),
    List {
        item: PartId,
        len: RangeInclusive<usize>,
        is_tuple: bool,
    },
    Tuple(Vec<PartId>),
    Map {
        value: PartId,
        len: RangeInclusive<usize>,
    },
    Record(Record),
    Tagged {
        keys: Vec<OwnedText>,
        branches: Names<PartId>,
    },
    /// No two of these accept one value, even by pydantic's own wider rules.
    Union(Vec<PartId>),
}

pub(super) struct DecimalRule {
    pub bounds: Bounds<String>,
    /// The most digits before the point, after it, and in all.
    pub most: [usize; 3],
}

pub(super) enum Matcher {
    Runs(Runs),
    /// The engine that pydantic uses.
    Engine(regex::Regex),
}

/// A model, a dataclass or a `TypedDict`.
pub struct Record {
    /// Its position among the records.
    pub number: usize,
    #[allow(missing_docs)]
    pub fields: Vec<Field>,
    pub(super) by_key: Names<usize>,
}

/// One of a record's fields.
pub struct Field {
    pub(super) part: PartId,
    /// Its first key in quotes, if that is ASCII and has no escapes.
    pub(super) quoted: Option<Box<[u8]>>,
    pub(super) row_key: OwnedText,
    #[allow(missing_docs)]
    pub absent: Absent,
}

/// What it means that a field's key is absent.
#[derive(PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Absent {
    Refused,
    Omitted,
    /// With its JSON text.
    Default(String),
}

impl Plain {
    /// `None` if `description` is none.
    pub fn new(description: &str) -> Option<Self> {
        let whole: Value = serde_json::from_str(description).ok()?;
        let parts: Vec<_> = whole["parts"].as_array()?.iter().map(part).collect::<Option<_>>()?;
        let may_be_schema = parts.iter().any(
            |part| matches!(part, Part::Record(record) if record.by_key.get("properties".into()).is_some()),
        );
        let (is_exact, has_rows) = (whole["is_exact"] == true, whole["has_rows"] == true);
        Some(Self { parts, root: count(&whole["root"])?, is_exact, has_rows, may_be_schema })
    }
}

fn count(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn each<T>(list: &Value, read: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
    list.as_array()?.iter().map(read).collect()
}

fn text(value: &Value) -> Option<OwnedText> {
    value.as_str().map(OwnedText::new)
}

fn names(pairs: &Value) -> Option<Names<usize>> {
    Some(each(pairs, |pair| Some((text(&pair[0])?, count(&pair[1])?)))?.into_iter().collect())
}

fn bounds<T>(part: &Value, read: impl Fn(&Value) -> Option<T>) -> Bounds<T> {
    let bound = |strict: &str, loose: &str| {
        read(&part[strict])
            .map(Bound::Excluded)
            .or_else(|| read(&part[loose]).map(Bound::Included))
            .unwrap_or(Bound::Unbounded)
    };
    (bound("gt", "ge"), bound("lt", "le"))
}

fn part(part: &Value) -> Option<Part> {
    let most = |key: &str| count(&part[key]).unwrap_or(usize::MAX);
    let len = count(&part["min_length"]).unwrap_or(0)..=most("max_length");
    Some(match part["type"].as_str()? {
        "unknown" => Part::Unknown,
        "any" => Part::Any,
        "bool" => Part::Boolean,
        "int" => {
            Part::Integer(part["ge"].as_i64().unwrap_or(i64::MIN)..=part["le"].as_i64().unwrap_or(i64::MAX))
        }
        "float" => Part::Float(bounds(part, Value::as_f64)),
        "decimal" => Part::Decimal(Box::new(DecimalRule {
            bounds: bounds(part, |bound| bound.as_str().map(String::from)),
            most: ["whole_digits", "decimal_places", "max_digits"].map(most),
        })),
        "str" => match part["pattern"].as_str().map(Matcher::new) {
            Some(None) => Part::Unknown,
            matcher => Part::Text(len, matcher.flatten().map(Box::new)),
        },
        "literal" => Part::Literal(
            names(&part["words"])?,
            each(&part["others"], |pair| Some((pair[0].as_str()?.into(), count(&pair[1])?)))?,
        ),
        "date" => Part::Date,
        "datetime" => Part::Moment(part["is_aware"].as_bool()),
        "clock" => Part::Clock,
        "nullable" => Part::Nullable(count(&part["part"])?),
        "list" => Part::List { item: count(&part["part"])?, len, is_tuple: part["is_tuple"] == true },
        "tuple" => Part::Tuple(each(&part["parts"], count)?),
        "dict" => Part::Map { value: count(&part["part"])?, len },
        "record" => Part::Record(Record {
            number: count(&part["number"])?,
            fields: each(&part["fields"], field)?,
            by_key: names(&part["keys"])?,
        }),
        "tagged" => Part::Tagged { keys: each(&part["keys"], text)?, branches: names(&part["branches"])? },
        "union" => Part::Union(each(&part["parts"], count)?),
        _ => return None,
    })
}

fn field(field: &Value) -> Option<Field> {
    let key = field["key"].as_str()?;
    let is_plain = key.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\');
    let absent = match field["default"].as_str() {
        _ if field["is_required"] == true => Absent::Refused,
        Some(json) => Absent::Default(json.into()),
        None => Absent::Omitted,
    };
    let quoted = is_plain.then(|| format!("\"{key}\"").into_bytes().into());
    Some(Field { part: count(&field["part"])?, quoted, row_key: text(&field["row_key"])?, absent })
}

impl Matcher {
    fn new(pattern: &str) -> Option<Self> {
        Runs::new(pattern).map(Self::Runs).or_else(|| regex::Regex::new(pattern).ok().map(Self::Engine))
    }

    /// Only ASCII is sure to match, since pydantic may know another version of Unicode.
    pub fn surely_matches(&self, text: Text<'_>) -> bool {
        text.is_ascii()
            && match self {
                Self::Runs(runs) => runs.is_match(text),
                Self::Engine(regex) => regex.is_match(&text.to_utf8()),
            }
    }
}
