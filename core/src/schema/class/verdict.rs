//! The rounds of asking a class and mending, and what is checked once it accepts.

use std::ptr;

use foldhash::HashMap;

use super::forms::Forms;
use super::inspection::{Findings, PossibleDecimal, Substitutes, substituted};
use super::mending::PathFinder;
use super::{Class, Complaint, Guide, Instance, Judgement, Sort};
use crate::schema::coerce::{Attempt, ConversionError, Lenient, Objection, Validator};
use crate::schema::compile::{ROOT, Types};
use crate::schema::report::suggestions;
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Node, describe};

/// Each round converts one more level of a value, such as a list in a string in a list in a string.
const MOST_ROUNDS: usize = 16;
/// No more of a class's complaints are reported.
const MOST_COMPLAINTS: usize = 1000;

/// Places that a validator reads first, and whose type is not its field's. Those of one field and type are together.
type Suspects<'a> = Vec<((Forms, Types), Vec<Complaint<'a>>)>;

impl<'a> Guide<'a> {
    /// The value that `class` accepts, and keeps an instance for. `written` is the JSON text of `source`, if that is at hand.
    pub fn fit(
        self,
        class: &dyn Class,
        source: &'a Node<'a>,
        written: Option<Text<'a>>,
    ) -> Result<&'a Node<'a>, Attempt<'a>> {
        let (mut value, mut settles_keys) =
            (source, self.coercer.options.lenient.intersects(Lenient::RESHAPING));
        let refusal = |cause, best_effort| Attempt { best_effort, ..Attempt::because(cause, source) };
        let mut is_plain = false;
        for round in 1.. {
            is_plain |= self.is_plain(class, value, written.filter(|_| ptr::eq(value, source)));
            // With debug assertions, pydantic is asked all the same, and whoever makes the instance compares the two.
            if is_plain && !cfg!(debug_assertions) {
                return Ok(value);
            }
            let mut found = self.inspect(value);
            if settles_keys && !found.strangers.is_empty() {
                value = self.with_keys_settled(value);
                found = self.inspect(value);
            }
            self.coercer.check_markup(value).map_err(|cause| refusal(cause, value))?;
            let asked = substituted(self.arena, value, &found.digits);
            let next = match self.ask(class, asked, written.filter(|_| ptr::eq(asked, source))) {
                Judgement::Accepted(instance) => {
                    let instance = self.check_instance(class, instance, asked, &mut found);
                    let read = substituted(self.arena, value, &found.readings);
                    debug_assert!(!is_plain || found.objections.is_empty() && ptr::eq(read, value));
                    if !found.objections.is_empty() {
                        return Err(refusal(
                            ConversionError::Objections(self.arena.copy(&found.objections)),
                            read,
                        ));
                    }
                    class.keep(instance, read, is_plain);
                    return Ok(read);
                }
                Judgement::Refused(complaints) => {
                    debug_assert!(!is_plain, "pydantic refuses what the plain rules accept");
                    let (mended, obstacles) = self.mend(value, complaints);
                    if ptr::eq(mended, value) || round == MOST_ROUNDS {
                        let objections = self.objections(value, complaints, &obstacles, &found);
                        let read = substituted(self.arena, value, &found.readings);
                        return Err(refusal(ConversionError::Objections(objections), read));
                    }
                    mended
                }
                // A validator may expect the very wrapper that has been taken off.
                Judgement::Crashed
                    if round == 1 && !ptr::eq(value, source) && self.accepts(class, source) =>
                {
                    settles_keys = false;
                    source
                }
                Judgement::Crashed => self
                    .without_crash(class, value)
                    .filter(|_| round < MOST_ROUNDS)
                    .ok_or_else(|| self.blame(class, source, value))?,
            };
            value = next;
        }
        unreachable!("the last round returns")
    }

    /// Whether the plain rules accept `value`. No instance is then kept, since they can make it.
    fn is_plain(self, class: &dyn Class, value: &'a Node<'a>, written: Option<Text<'a>>) -> bool {
        let Some(plain) = class.plain().filter(|plain| plain.is_exact) else { return false };
        plain.accepts(self.arena, written.unwrap_or_else(|| value.as_json(self.arena)))
            && self.coercer.check_markup(value).is_ok()
    }

    fn ask(self, class: &dyn Class, value: &Node<'a>, written: Option<Text<'a>>) -> Judgement<'a> {
        class.judge(self.arena, written.unwrap_or_else(|| value.as_json(self.arena)))
    }

    fn accepts(self, class: &dyn Class, value: &Node<'a>) -> bool {
        matches!(self.ask(class, value, None), Judgement::Accepted(_))
    }

    /// Settles what only the instance can show, by adding to the objections. Gives the instance with its decimals' digits.
    fn check_instance(
        self,
        class: &dyn Class,
        mut instance: Instance,
        asked: &'a Node<'a>,
        found: &mut Findings<'a>,
    ) -> Instance {
        for &(objection, refused) in &found.doubts {
            let sort = class.find(instance, objection.path).sort;
            if sort == refused || sort == Sort::Unknown && refused != Sort::Absent {
                found.objections.push(objection);
            }
        }
        let with_places =
            found.possible_decimals.iter().map(|number| (number, class.find(instance, number.path)));
        let decimals: Vec<_> =
            with_places.filter(|(_, became)| matches!(became.sort, Sort::Decimal | Sort::Unknown)).collect();
        // Digits as text may lead into another branch. Those that do are left out of a second try.
        let mut exact: Vec<_> = decimals
            .iter()
            .filter(|(number, became)| number.digits.is_some() && became.sort == Sort::Decimal)
            .collect();
        let mut given = Substitutes::default();
        for _ in 0..2 {
            let tried: Substitutes<'a> = exact
                .iter()
                .filter_map(|(number, _)| Some((number.number.address(), number.digits?)))
                .collect();
            let judgement =
                (!tried.is_empty()).then(|| self.ask(class, substituted(self.arena, asked, &tried), None));
            let Some(Judgement::Accepted(second)) = judgement else { break };
            exact.retain(|(number, became)| class.find(second, number.path) == *became);
            if exact.len() == tried.len() {
                (instance, given) = (second, tried);
                break;
            }
        }
        for &(&PossibleDecimal { path, number, .. }, _) in &decimals {
            if number.has_inexact_float() && !given.contains_key(&number.address()) {
                let message = format!(
                    "{} would lose digits on its way to a decimal; write it in quotes",
                    describe(number)
                );
                found.objections.push(Objection {
                    path,
                    keyword: "type",
                    message: self.arena.str(&message),
                    obstacle: None,
                });
            }
        }
        instance
    }

    /// The class's complaints, each with what we know about it, and then our own.
    fn objections(
        self,
        value: &'a Node<'a>,
        complaints: &[Complaint<'a>],
        obstacles: &HashMap<usize, ConversionError<'a>>,
        found: &Findings<'a>,
    ) -> &'a [Objection<'a>] {
        let (mut all, mut finder) = (Vec::new(), PathFinder::default());
        let own = &found.objections[..found.objections.len().min(MOST_COMPLAINTS)];
        for &Complaint { path, keyword, message, .. } in complaints.iter().take(MOST_COMPLAINTS) {
            let nodes = finder.nodes(value, path);
            let last = nodes[nodes.len() - 1];
            let mut objection = Objection { path, keyword, message, obstacle: None };
            match (keyword, path.last()) {
                _ if own.iter().any(|own| own.path == path) => continue,
                ("missing", Some(&Step::Key(key))) => {
                    let strangers = found.strangers.iter().filter(|(object, _)| *object == last.address());
                    let keys: Vec<_> = strangers.filter_map(|(_, stranger)| stranger.path.last()).collect();
                    let is_declared =
                        |key: Text<'_>| !keys.iter().any(|own| matches!(own, Step::Key(own) if *own == key));
                    objection.message = self
                        .arena
                        .str(&(message.to_owned() + &suggestions::for_missing(key, last, is_declared)));
                }
                ("extra_forbidden", _) => {
                    let stranger = found.strangers.iter().find(|(_, stranger)| stranger.path == path);
                    objection.message = stranger.map_or(message, |(_, stranger)| stranger.message);
                }
                _ => objection.obstacle = obstacles.get(&last.address()).copied(),
            }
            all.push(objection);
        }
        all.extend(own);
        self.arena.copy(&all)
    }

    /// `value`, with those places converted that make a validator crash by being of another type than their field.
    ///
    /// A crash names no place, so each suspect is left as it is in turn.
    fn without_crash(self, class: &dyn Class, value: &'a Node<'a>) -> Option<&'a Node<'a>> {
        const MOST_SUSPECTS: usize = 16;
        let mut suspects = Suspects::new();
        with_stack_for(value.height(), || {
            self.find_suspects(self.forms(ROOT), value, &mut Vec::new(), &mut suspects);
        });
        let mended_but = |suspects: &Suspects<'a>, left_out: usize| {
            let others = suspects.iter().enumerate().filter(|&(at, _)| at != left_out);
            self.mend(value, &others.flat_map(|(_, (_, places))| places.iter().copied()).collect::<Vec<_>>())
                .0
        };
        let crashes = |mended: &'a Node<'a>| {
            ptr::eq(mended, value) || matches!(self.ask(class, mended, None), Judgement::Crashed)
        };
        let mut mended = mended_but(&suspects, usize::MAX);
        if suspects.len() > MOST_SUSPECTS || crashes(mended) {
            return None;
        }
        for at in (0..suspects.len()).rev() {
            let without = mended_but(&suspects, at);
            if !crashes(without) {
                suspects.remove(at);
                mended = without;
            }
        }
        Some(mended)
    }

    fn find_suspects(
        self,
        mut forms: Forms,
        node: &'a Node<'a>,
        path: &mut Vec<Step<'a>>,
        found: &mut Suspects<'a>,
    ) {
        let validator = Validator::new(self.coercer.schema, self.arena);
        let takes = |id| {
            if node.height() > 0 {
                self.rule(id).admits.intersects(Types::of(node))
            } else {
                validator.fits(id, node)
            }
        };
        if forms.iter().any(|form| form.is_read_first) && !forms.iter().any(|form| takes(form.rule)) {
            let complaint = Complaint {
                path: self.arena.copy(path),
                keyword: "any_type",
                message: "",
                is_as_written: true,
            };
            let group = (forms, Types::of(node));
            return match found.iter_mut().find(|(known, _)| *known == group) {
                Some((_, places)) => places.push(complaint),
                None => found.push((group, vec![complaint])),
            };
        }
        self.narrow(&mut forms, node);
        for (step, child) in node.children() {
            path.push(step);
            self.find_suspects(self.below(&forms, step), child, path, found);
            path.pop();
        }
    }

    /// A crash is the value's fault if that has a wrong type or lacks a key. Otherwise it is the caller's, who gets it.
    fn blame(self, class: &dyn Class, source: &'a Node<'a>, value: &'a Node<'a>) -> Attempt<'a> {
        self.coercer.coerce(self.arena, value).err().unwrap_or_else(|| {
            class.fail();
            Attempt::because(ConversionError::Objections(&[]), source)
        })
    }
}
