//! The types that a step may declare for its parameters, and their names.

use std::fmt::{self, Display};
use std::sync::Arc;

use rapidfuzz::distance::osa;

use crate::schema::{Options, Schema};
use crate::text::message::single_quoted;

/// What a parameter, or a part of one, is to be.
#[derive(Clone)]
#[allow(missing_docs)]
pub enum Declared {
    /// Anything. It is not looked at.
    Any,
    /// Anything, inside a dict or list that is to become JSON text.
    PartOfText,
    Null,
    Boolean,
    Integer,
    /// A float, which an integer becomes.
    Float,
    /// An integer or a float.
    Number,
    Text,
    /// Text for a shell, in which every value is quoted.
    Command,
    List(Arc<Self>),
    Dict(Arc<Self>),
    /// Its members, in the order in which a conversion is tried.
    Union(Arc<[Self]>),
    Schema(DeclaredSchema),
}

/// A JSON Schema as a declared type, with the options of its coercer.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct DeclaredSchema {
    pub schema: Arc<Schema>,
    pub options: Options,
    /// The class that it is the schema of, whose instances fit as they are.
    pub class: Option<Arc<dyn std::any::Any + Send + Sync>>,
}

/// Why a type's name is refused.
#[derive(Debug)]
#[allow(missing_docs)] // `Display` spells each one out.
pub enum TypeNameError {
    Slip { written: String, meant: &'static str },
    Brackets,
    Unchecked(String),
    TooDeep,
}

const DEEPEST: usize = 32;

const NAMES: [&str; 13] = [
    "str", "string", "int", "integer", "float", "number", "bool", "boolean", "dict", "object", "list",
    "array", "shell",
];

impl Declared {
    /// Reads a name such as `list[int] | None`, in any letter case. One that is unknown stands for anything.
    pub fn from_name(name: &str) -> Result<Self, TypeNameError> {
        Self::read(name, 0)
    }

    fn read(name: &str, depth: usize) -> Result<Self, TypeNameError> {
        if depth > DEEPEST {
            return Err(TypeNameError::TooDeep);
        }
        let each = |names: &[&str]| names.iter().map(|name| Self::read(name, depth + 1)).collect();
        let members = split_outside_brackets(name, '|');
        if members.len() > 1 {
            return Result::map(each(&members), Self::union);
        }
        let name = name.trim().trim_start_matches("typing.");
        let (outer, inner) = name.split_once('[').map_or((name, None), |(outer, rest)| (outer, Some(rest)));
        let outer = outer.trim();
        let arguments = || match inner {
            None => Ok(Vec::new()),
            Some(rest) => {
                each(&split_outside_brackets(rest.strip_suffix(']').ok_or(TypeNameError::Brackets)?, ','))
            }
        };
        let unchecked = || TypeNameError::Unchecked(name.into());
        Ok(match (outer.to_ascii_lowercase().as_str(), inner) {
            // `str[]` is no `str`.
            (_, Some(rest)) if rest.ends_with("[]") || rest == "]" => return Err(unchecked()),
            ("list" | "array", _) => Self::List(Arc::new(match &arguments()?[..] {
                [] => Self::Any,
                [item] => item.clone(),
                _ => return Err(unchecked()),
            })),
            ("dict" | "object", _) => Self::Dict(Arc::new(match &arguments()?[..] {
                [] => Self::Any,
                [Self::Text | Self::Any, value] => value.clone(),
                _ => return Err(unchecked()),
            })),
            ("union", Some(_)) => Self::union(arguments()?),
            ("optional", Some(_)) => Self::union([arguments()?, vec![Self::Null]].concat()),
            ("none" | "nonetype" | "null", None) => Self::Null,
            ("bool" | "boolean", None) => Self::Boolean,
            ("int" | "integer", None) => Self::Integer,
            ("float", None) => Self::Float,
            ("number", None) => Self::Number,
            ("str" | "string", None) => Self::Text,
            ("shell", None) => Self::Command,
            _ => match NAMES.into_iter().find(|known| is_slip(outer, known)) {
                Some(meant) => return Err(TypeNameError::Slip { written: outer.into(), meant }),
                None if name.contains(['[', ']', '<', '>', '(', ')', '{', '}', ',', '?']) => {
                    return Err(unchecked());
                }
                None => Self::Any,
            },
        })
    }

    /// Any of `members`.
    pub fn union(members: Vec<Self>) -> Self {
        let mut flat = Vec::new();
        for member in members {
            match member {
                Self::Any => return Self::Any,
                Self::Union(inner) => flat.extend_from_slice(&inner),
                member => flat.push(member),
            }
        }
        // An integer stays one if it may, and anything can become text.
        flat.sort_by_key(|member| match member {
            Self::Float => 1,
            Self::Text | Self::Command => 2,
            _ => 0,
        });
        Self::Union(flat.into())
    }

    /// The members of a union, or else the type itself.
    pub(super) fn members(&self) -> &[Self] {
        if let Self::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// The type of the children of a dict, or of a list, that is to have this type.
    #[must_use]
    pub(super) fn child(&self, of_dict: bool) -> Self {
        let mut children = self.members().iter().filter_map(|member| match (member, of_dict) {
            (Self::Dict(child), true) | (Self::List(child), false) => Some(child),
            _ => None,
        });
        let becomes_text =
            self.members().iter().any(|member| matches!(member, Self::Text | Self::PartOfText));
        match (children.next(), children.next()) {
            (Some(only), None) => Self::clone(only),
            (None, _) if becomes_text => Self::PartOfText,
            _ => Self::Any,
        }
    }

    /// Whether it is a command, or with `is_inside` has one somewhere inside.
    pub(super) fn has_command(&self, is_inside: bool) -> bool {
        self.members().iter().any(|member| match member {
            Self::List(child) | Self::Dict(child) => {
                is_inside && (child.has_command(false) || child.has_command(true))
            }
            member => !is_inside && matches!(member, Self::Command),
        })
    }

    /// Whether text in a value of this type may be read as an object or an array, inside it or with `is_inside` false as the whole.
    pub(super) fn reads_containers(&self, is_inside: bool) -> bool {
        self.members().iter().any(|member| match member {
            Self::List(child) | Self::Dict(child) => !is_inside || child.reads_containers(false),
            member => matches!(member, Self::Schema(_)),
        })
    }

    /// Whether text may stay text.
    pub(super) fn admits_text(&self) -> bool {
        self.members().iter().any(|member| match member {
            Self::Schema(declared) => declared.schema.admits_text(),
            member => matches!(member, Self::Any | Self::PartOfText | Self::Text | Self::Command),
        })
    }
}

/// Whether `name` is `known` with one typing mistake. `uint`, `int8` and `Book` are other types.
fn is_slip(name: &str, known: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    if osa::distance(lower.chars(), known.chars()) != 1
        || !lower.bytes().all(|byte| byte.is_ascii_alphabetic())
    {
        return false;
    }
    let is_same_length = lower.len() == known.len();
    let is_swap =
        is_same_length && lower.bytes().zip(known.bytes()).filter(|(left, right)| left != right).count() == 2;
    is_swap || lower[..1] == known[..1] && (lower == name || !is_same_length)
}

fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0_usize;
    let is_separator = |character| {
        depth = (depth + usize::from(character == '[')).saturating_sub(usize::from(character == ']'));
        depth == 0 && character == separator
    };
    text.split(is_separator).collect()
}

impl Display for Declared {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Any | Self::PartOfText => "a JSON value",
            Self::Null => "None",
            Self::Boolean => "a bool",
            Self::Integer => "an int",
            Self::Float => "a float",
            Self::Number => "a number",
            Self::Text | Self::Command => "a str",
            Self::List(_) => "a list",
            Self::Dict(_) => "a dict",
            Self::Schema(_) => "a value that fits the schema",
            Self::Union(members) => {
                let names: indexmap::IndexSet<_> = members.iter().map(Self::to_string).collect();
                return out.write_str(&Vec::from_iter(names).join(" or "));
            }
        })
    }
}

impl Display for TypeNameError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Slip { written, meant } => {
                write!(out, "names the unknown type {} (did you mean '{meant}'?)", single_quoted(&**written))
            }
            Self::Unchecked(name) => write!(
                out,
                "names {}, which cannot be checked; write list[T], dict[str, T], A | B or a JSON Schema",
                single_quoted(&**name)
            ),
            Self::Brackets => write!(out, "does not end in the bracket that closes it"),
            Self::TooDeep => write!(out, "is nested deeper than {DEEPEST} levels"),
        }
    }
}
