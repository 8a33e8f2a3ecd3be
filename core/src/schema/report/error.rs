//! Why arguments were refused.

use std::borrow::Cow;
use std::fmt::{self, Display};

use foldhash::{HashMap, HashSet};

use super::faults::{FaultSearch, Finding};
use super::messages::Violation;
use crate::json::{FailureKind, WriteError};
use crate::schema::coerce::{Attempt, ConversionError, Objection};
use crate::text::Text;
use crate::text::message::{self, LONGEST_MESSAGE};
use crate::value::NotJsonError;
use crate::value::pointer::{PointerId, Pointers};

/// One thing that is wrong with a value.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Where.
    pub pointer: PointerId,
    /// The keyword that it breaks.
    pub keyword: Cow<'static, str>,
    /// What was expected and what came.
    pub message: String,
    /// What converting the value came to, if it was tried.
    pub note: String,
    /// What kind of failure it is.
    pub kind: FailureKind,
}

/// Why arguments were refused.
#[derive(Debug, Default)]
pub struct CoercionError {
    /// The places of the faults.
    pub pointers: Pointers,
    /// What is wrong with the arguments as they came.
    pub errors: Vec<Fault>,
    /// What is still wrong after converting all that could be converted.
    pub remaining: Vec<Fault>,
    /// Whether there are more faults than were looked for.
    is_incomplete: bool,
    pub(crate) subject: Subject,
    /// The provider's status or word.
    pub code: Option<String>,
    /// The JSON text of the value with every conversion that worked, if the parser was asked to keep that.
    pub best_effort: Option<Vec<u8>>,
}

/// What an error is about.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Subject {
    #[default]
    Arguments,
    Reply,
    /// The one of a reply's values that starts at this line and column.
    ValueAt(usize, usize),
    /// The response as a whole, of which its one fault says all.
    Response,
}

/// A fault in one line, given its place as a message names it.
pub fn describe_fault(place: &str, message: Text<'_>, note: Text<'_>) -> String {
    let (message, note) = (message::excerpt(message, 1500), message::excerpt(note, 1500));
    if note.is_empty() {
        [place, ": ", &message].concat()
    } else {
        [place, ": ", &message, " (", &note, ")"].concat()
    }
}

impl CoercionError {
    /// A refusal for one reason that no conversion could mend. `segments` lead to its place.
    pub fn single(kind: FailureKind, segments: Vec<String>, message: String) -> Self {
        let mut pointers = Pointers::default();
        let pointer = segments.into_iter().fold(Pointers::ROOT, |id, segment| pointers.child(id, segment));
        let errors = vec![Fault { pointer, keyword: "type".into(), message, note: String::new(), kind }];
        Self { pointers, remaining: errors.clone(), errors, ..Self::default() }
    }

    /// A refusal of a whole response.
    #[allow(clippy::unnecessary_box_returns)] // It is the error of results that should stay small.
    pub fn plain(kind: FailureKind, message: String, code: Option<String>) -> Box<Self> {
        Box::new(Self { subject: Subject::Response, code, ..Self::single(kind, Vec::new(), message) })
    }

    /// Finds the faults of the arguments, and of the best that conversion made of them.
    pub(crate) fn find<'a>(mut search: FaultSearch<'a, '_>, attempt: &Attempt<'a>) -> Self {
        let (arguments, coerced) = (attempt.arguments, attempt.best_effort);
        let remaining = search.run(coerced, &attempt.misfits);
        let is_incomplete = search.has_stopped();
        let original =
            if std::ptr::eq(arguments, coerced) { remaining.clone() } else { search.run(arguments, &[]) };
        let notes = notes(&search, &original, &remaining);
        let errors =
            original.into_iter().zip(notes).map(|(finding, note)| fault(&search, finding, note)).collect();
        Self { errors, is_incomplete, ..Self::of_findings(search, remaining) }
    }

    /// Finds only those of the best that conversion made.
    pub(crate) fn find_remaining<'a>(mut search: FaultSearch<'a, '_>, attempt: &Attempt<'a>) -> Self {
        let remaining = search.run(attempt.best_effort, &attempt.misfits);
        Self::of_findings(search, remaining)
    }

    fn of_findings(search: FaultSearch<'_, '_>, remaining: Vec<Finding>) -> Self {
        let remaining = remaining.into_iter().map(|finding| fault(&search, finding, None)).collect();
        Self {
            is_incomplete: search.has_stopped(),
            pointers: search.cursor.pointers,
            remaining,
            ..Self::default()
        }
    }

    /// Adds faults that the value has both as it came and as it was converted.
    pub(crate) fn add(&mut self, objections: &[Objection<'_>]) {
        for &Objection { path, keyword, message, obstacle } in objections {
            let fault = Fault {
                pointer: path.iter().fold(Pointers::ROOT, |id, step| self.pointers.child(id, step.segment())),
                keyword: message::name(keyword).into(),
                message: message::excerpt(message, 1000),
                note: obstacle.as_ref().map(ToString::to_string).unwrap_or_default(),
                kind: obstacle.map_or(FailureKind::Invalid, ConversionError::kind),
            };
            self.errors.push(fault.clone());
            self.remaining.push(fault);
        }
    }

    /// The kind of the first fault that is more than a whole value that does not fit.
    pub fn kind(&self) -> FailureKind {
        self.remaining
            .iter()
            .map(|fault| fault.kind)
            .find(|&kind| kind != FailureKind::Invalid)
            .unwrap_or_default()
    }

    /// The first few remaining faults, in one line.
    pub fn summary(&self) -> String {
        self.list_remaining(3, "; ", 1500)
    }

    /// Every remaining fault that there is room for, in one line.
    pub fn in_one_line(&self) -> String {
        if self.subject == Subject::Response {
            return self.to_string();
        }
        self.list_remaining(20, "; ", LONGEST_MESSAGE - 100)
    }

    /// The first few remaining faults, with nothing of the value but its keys.
    pub fn without_values(&self) -> String {
        let lines = self.remaining.iter().take(20).map(|Fault { pointer, keyword, message, .. }| {
            let place = self.pointers.describe(*pointer);
            // Whatever is said of a value comes after what was expected of it.
            match (&**keyword, message.split_once(", got ")) {
                ("required" | "additionalProperties" | "unevaluatedProperties", _) => {
                    format!("{place}: {message}")
                }
                (_, Some((expected, _))) if expected.starts_with("expected ") => {
                    format!("{place}: {expected}")
                }
                _ => format!("{place}: expected a value that satisfies `{keyword}`"),
            }
        });
        message::list(lines, self.remaining.len(), "; ", LONGEST_MESSAGE - 1000)
    }

    fn list_remaining(&self, most: usize, separator: &str, room: usize) -> String {
        let lines = self.remaining.iter().take(most).map(|Fault { pointer, message, note, .. }| {
            describe_fault(&self.pointers.describe(*pointer), Text::from(&**message), note.as_str().into())
        });
        message::list(lines, self.remaining.len(), separator, room)
            + if self.is_incomplete { " at least" } else { "" }
    }
}

fn fault(
    search: &FaultSearch<'_, '_>,
    Finding { pointer, violation }: Finding,
    note: Option<String>,
) -> Fault {
    let obstacle = search.obstacles.get(&violation.value);
    Fault {
        pointer,
        keyword: violation.keyword.into(),
        message: violation.message,
        note: note.or_else(|| obstacle.map(ToString::to_string)).unwrap_or_default(),
        kind: obstacle.map_or(FailureKind::Invalid, |obstacle| obstacle.kind()),
    }
}

/// For each `original` finding that conversion mended, what was then wrong at its place or below.
fn notes(search: &FaultSearch<'_, '_>, original: &[Finding], remaining: &[Finding]) -> Vec<Option<String>> {
    fn key(finding: &Finding) -> (PointerId, &str, &str) {
        // How much is said depends on how early the finding came.
        let Violation { keyword, message, .. } = &finding.violation;
        let gist = match &**keyword {
            "required" => message.split_once(" (did you").map(|parts| parts.0),
            "enum" => message.split_once(", got ").map(|parts| parts.1),
            _ => None,
        };
        (finding.pointer, keyword, gist.unwrap_or(message))
    }
    let (known, still): (HashSet<_>, HashSet<_>) =
        (original.iter().map(key).collect(), remaining.iter().map(key).collect());
    let mended = original.iter().filter(|finding| !still.contains(&key(finding)));
    let mut below: HashMap<_, Vec<&Finding>> = mended.map(|finding| (finding.pointer, Vec::new())).collect();
    // A conversion can also bring a rule into force that then fails at another place.
    let mut elsewhere = Vec::new();
    for new in remaining.iter().filter(|finding| !known.contains(&key(finding))) {
        let mut outwards = std::iter::successors(Some(new.pointer), |&id| search.cursor.pointers.parent(id));
        outwards
            .find(|id| below.contains_key(id))
            .and_then(|id| below.get_mut(&id))
            .unwrap_or(&mut elsewhere)
            .push(new);
    }
    let note = |blockers: &[&Finding]| {
        let phrases = blockers.iter().take(3).map(|finding| search.phrase(finding, None));
        (!blockers.is_empty())
            .then(|| format!("once converted, {}", message::list(phrases, blockers.len(), "; ", 600)))
    };
    let otherwise = note(&elsewhere).unwrap_or_else(|| "this one can be converted".into());
    let notes = original.iter().map(|finding| {
        (!still.contains(&key(finding)))
            .then(|| note(&below[&finding.pointer]).unwrap_or_else(|| otherwise.clone()))
    });
    notes.collect()
}

impl From<NotJsonError> for CoercionError {
    fn from(NotJsonError { segments, kind }: NotJsonError) -> Self {
        let is_past_limit = matches!(kind, WriteError::LongInteger | WriteError::TooDeep);
        Self::single(
            if is_past_limit { FailureKind::TooLarge } else { FailureKind::Invalid },
            segments,
            format!("the value {kind}"),
        )
    }
}

impl From<ConversionError<'_>> for CoercionError {
    fn from(obstacle: ConversionError<'_>) -> Self {
        let ConversionError::Objections(objections @ [_, ..]) = obstacle else {
            return Self::single(obstacle.kind(), Vec::new(), obstacle.to_string());
        };
        let mut error = Self::default();
        error.add(objections);
        error
    }
}

impl Display for CoercionError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = match self.subject {
            Subject::Arguments => "The arguments do",
            Subject::Reply | Subject::ValueAt(..) => "The reply does",
            Subject::Response => return out.write_str(&self.remaining[0].message),
        };
        let which = match self.subject {
            Subject::ValueAt(line, column) => format!(", in its value at line {line}, column {column}"),
            _ => String::new(),
        };
        let faults = self.list_remaining(20, "\n- ", LONGEST_MESSAGE - 150);
        out.write_str(&[subject, " not fit the schema", &which, ":\n- ", &faults].concat())
    }
}
