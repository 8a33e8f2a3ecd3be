//! Converts the places that a class has named, each by one step. What is then inside them is for the class to judge.

use foldhash::{HashMap, HashSet};

use super::forms::Forms;
use super::{Complaint, Guide};
use crate::schema::coerce::{ConversionError, FullWalk, Lenient, is_empty, spells_null};
use crate::schema::compile::{ROOT, Rule, RuleId, Types};
use crate::text::Text;
use crate::value::pointer::Step;
use crate::value::stack::with_stack_for;
use crate::value::{Member, Node};

/// What the class has against one place.
#[derive(Clone, Copy, Default)]
struct Named {
    /// The types that it would have taken.
    wanted: Types,
    /// Whether it has taken the value's type, and refused the value itself.
    breaks_constraint: bool,
}

/// The types that pydantic asks for by an error, unless that is about a constraint or is a validator's own.
fn types_wanted_by(keyword: &str) -> Option<Types> {
    Some(match keyword {
        "int_type" | "int_parsing" | "int_parsing_size" | "int_from_float" => Types::INTEGER,
        "float_type" | "float_parsing" => Types::NUMBER,
        "bool_type" | "bool_parsing" => Types::BOOLEAN,
        "string_type" => Types::STRING,
        "none_required" => Types::NULL,
        "list_type" | "tuple_type" | "set_type" | "frozen_set_type" => Types::ARRAY,
        "dict_type" | "model_type" | "model_attributes_type" | "dataclass_type" => Types::OBJECT,
        "literal_error" | "enum" | "union_tag_invalid" => Types::all(),
        _ => return keyword.ends_with("_type").then_some(Types::all()),
    })
}

/// Finds places by their paths. Very many paths may lead through one wide object.
#[derive(Default)]
pub struct PathFinder<'a>(HashMap<usize, HashMap<Text<'a>, &'a Node<'a>>>);

impl<'a> PathFinder<'a> {
    /// The nodes on the way along `path`, from `root` on, as far as it leads.
    pub fn nodes(&mut self, root: &'a Node<'a>, path: &[Step<'a>]) -> Vec<&'a Node<'a>> {
        const WIDEST_SCANNED: usize = 32;
        let mut nodes = vec![root];
        for &step in path {
            let parent = nodes[nodes.len() - 1];
            let index = || parent.members().iter().map(|&Member { key, value, .. }| (key, value)).collect();
            let child = match step {
                Step::Index(at) => parent.items().get(at).copied(),
                Step::Key(key) if parent.members().len() <= WIDEST_SCANNED => parent.member(key),
                Step::Key(key) => self.0.entry(parent.address()).or_insert_with(index).get(&key).copied(),
            };
            let Some(child) = child else { break };
            nodes.push(child);
        }
        nodes
    }
}

impl<'a> Guide<'a> {
    /// `value` with what can be done about the `complaints`, and why each text that stays could not be converted.
    pub(super) fn mend(
        self,
        value: &'a Node<'a>,
        complaints: &[Complaint<'a>],
    ) -> (&'a Node<'a>, HashMap<usize, ConversionError<'a>>) {
        let walk = FullWalk::shallow(self.coercer.schema, self.arena, self.coercer.options);
        let (named, above, known, path) = Default::default();
        let (mut mending, mut finder) =
            (Mending { guide: self, walk, named, above, known, path }, PathFinder::default());
        for complaint in complaints.iter().filter(|complaint| complaint.is_as_written) {
            let nodes = finder.nodes(value, complaint.path);
            if let Some(place) = nodes.get(complaint.path.len()) {
                let (named, wanted) =
                    (mending.named.entry(place.address()).or_default(), types_wanted_by(complaint.keyword));
                named.wanted |= wanted.unwrap_or(Types::all());
                named.breaks_constraint |= wanted.is_none();
                mending.above.extend(nodes[..complaint.path.len()].iter().map(|node| node.address()));
            }
        }
        let mended = with_stack_for(value.height(), || mending.visit(ROOT, value, None));
        (mended.node, mending.walk.obstacles.into_iter().collect())
    }
}

#[derive(Clone, Copy)]
struct Mended<'a> {
    node: &'a Node<'a>,
    /// How many named places still do not fit, and how many have been changed. The fewest tell the branch.
    cost: (usize, usize),
}

struct Mending<'a> {
    guide: Guide<'a>,
    walk: FullWalk<'a>,
    named: HashMap<usize, Named>,
    /// The containers around the named places.
    above: HashSet<usize>,
    /// Nested unions would otherwise take exponential time.
    known: HashMap<(RuleId, usize), Mended<'a>>,
    path: Vec<Step<'a>>,
}

impl<'a> Mending<'a> {
    fn visit(&mut self, id: RuleId, node: &'a Node<'a>, parent: Option<&'a Node<'a>>) -> Mended<'a> {
        let (guide, mut is_stuck) = (self.guide, false);
        if let Some(named) = self.complaint_under(id, node) {
            let fits = self.walk.fits(id, node) && (node.height() > 0 || !node.has_whole_float());
            let is_null = spells_null(node) && guide.rule(id).wants.contains(Types::NULL);
            if (is_null || !fits && !named.breaks_constraint)
                && let Some(converted) = self.walk.convert_one(id, node, &self.path, parent)
            {
                return Mended { node: converted, cost: (0, 1) };
            }
            is_stuck = !fits;
        }
        let unchanged = Mended { node, cost: (is_stuck.into(), 0) };
        if !self.above.contains(&node.address()) {
            return unchanged;
        } else if let Some(&known) = self.known.get(&(id, node.address())) {
            return known;
        }
        let mut forms: Forms = guide.forms(id);
        guide.narrow(&mut forms, node);
        let tries = forms.iter().map(|form| self.children(guide.rule(form.rule), node));
        let best = tries.min_by_key(|mended| mended.cost).unwrap_or(unchanged);
        self.known.insert((id, node.address()), best);
        best
    }

    /// What the class has against `node`, unless only another branch than this rule's can have said it.
    fn complaint_under(&self, id: RuleId, node: &Node<'a>) -> Option<Named> {
        self.named
            .get(&node.address())
            .copied()
            .filter(|named| named.wanted.intersects(self.guide.rule(id).wants))
    }

    fn children(&mut self, rule: &Rule, node: &'a Node<'a>) -> Mended<'a> {
        let (mut stuck, mut edits) = (0, 0);
        let node = node.with_children(self.guide.arena, |step, child| {
            if self.may_drop(rule, step, child) {
                edits += 1;
                return None;
            }
            let Some(id) = rule.child(step) else { return Some(child) };
            self.path.push(step);
            let mended = self.visit(id, child, Some(node));
            self.path.pop();
            (stuck, edits) = (stuck + mended.cost.0, edits + mended.cost.1);
            Some(mended.node)
        });
        Mended { node, cost: (stuck, edits) }
    }

    fn may_drop(&self, object: &Rule, step: Step<'a>, value: &Node<'a>) -> bool {
        let Step::Key(key) = step else { return false };
        let is_refused = || match object.child(step) {
            Some(id) => self.complaint_under(id, value).is_some(),
            None => self.named.get(&value.address()).is_some_and(|named| named.breaks_constraint),
        };
        self.guide.coercer.options.lenient.contains(Lenient::DROP_EMPTY)
            && is_empty(value)
            && object.properties.get(key).is_none_or(|property| !property.is_required)
            && is_refused()
    }
}
