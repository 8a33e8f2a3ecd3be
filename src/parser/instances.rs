//! Makes the instances of a plain class, with the state that pydantic would give them.

#![expect(
    clippy::disallowed_methods,
    reason = "`FromPyObject` reads our own records, which runs no Python code"
)]

use fastcoerce_core::json::string::ScannedString;
use fastcoerce_core::schema::plain::{Absent, Date, Maker, Moment, Plain, Record};
use fastcoerce_core::text::{Text, Unit};
use fastcoerce_core::value::Arena;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDate, PyDateTime, PyDict};
use pyo3::{PyTraverseError, PyVisit};

use crate::convert::builder::plain_string;
use crate::cpython::instances::{BareClass, set, set_add, set_dict, set_slot};
use crate::cpython::{self, CollectorPause, ErrorSet, FfiResult, calls};

type Value = Option<Py<PyAny>>;

/// A `_pydantic._plain.Plan`, which explains its fields.
#[derive(FromPyObject)]
pub struct Plan {
    description: String,
    constants: Vec<Py<PyAny>>,
    records: Vec<RecordPlan>,
    decimal: Py<PyAny>,
    zone: Py<PyAny>,
}

#[derive(FromPyObject)]
struct RecordPlan {
    cls: Option<Py<PyAny>>,
    names: Vec<Py<PyAny>>,
    defaults: Vec<(Py<PyAny>, bool)>,
    model_slots: Option<[Py<PyAny>; 3]>,
    field_slots: Option<Vec<Py<PyAny>>>,
}

/// What is the same in each instance of a record.
struct Prototype {
    class: Option<BareClass>,
    /// A dict and a set with every field's name.
    dict: Py<PyDict>,
    fields_set: Py<PyAny>,
}

/// A class's plain rules, and what its instances are made of.
pub struct PlainClass {
    pub plain: Plain,
    plan: Plan,
    prototypes: Vec<Prototype>,
}

impl PlainClass {
    pub fn new(py: Python<'_>, plan: Plan) -> PyResult<Self> {
        let mut rules =
            Plain::new(&plan.description).ok_or_else(|| PyValueError::new_err("the plan cannot be read"))?;
        let mut prototypes = Vec::new();
        for record in &plan.records {
            let (dict, fields_set) = (cpython::dict(py)?, set(py, None)?);
            for name in &record.names {
                cpython::dict_set(&dict, name, &py.None()).and_then(|()| set_add(&fields_set, name))?;
            }
            let class = record.cls.as_ref().and_then(|class| BareClass::new(class.bind(py)));
            if class.is_some() != record.cls.is_some() || dict.len() != record.names.len() {
                (rules.is_exact, rules.has_rows) = (false, false);
            }
            prototypes.push(Prototype { class, dict: dict.unbind(), fields_set: fields_set.unbind() });
        }
        Ok(Self { plain: rules, plan, prototypes })
    }

    /// The instance for `json`, if the rules are exact and accept it.
    pub fn instance<'py>(
        &self,
        py: Python<'py>,
        arena: &Arena,
        json: Text<'_>,
    ) -> FfiResult<Option<Bound<'py, PyAny>>> {
        let _pause = (json.len() > 512).then(|| CollectorPause::new(py));
        let maker = &mut Instances { py, class: self, members: Vec::new(), has_failed: false };
        let made = self.plain.is_exact.then(|| self.plain.read(arena, json, maker)).flatten();
        if maker.has_failed { Err(ErrorSet) } else { Ok(made.map(|made| made.into_bound(py))) }
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.plan.constants.iter().try_for_each(|constant| visit.call(constant))?;
        for (record, prototype) in self.plan.records.iter().zip(&self.prototypes) {
            visit
                .call(&record.cls)
                .and_then(|()| visit.call(prototype.class.as_ref().map(BareClass::as_unbound)))?;
            let (defaults, slots) =
                (record.defaults.iter().map(|(default, _)| default), record.field_slots.iter().flatten());
            defaults.chain(slots).try_for_each(|part| visit.call(part))?;
        }
        Ok(())
    }
}

struct Instances<'py, 'c> {
    py: Python<'py>,
    class: &'c PlainClass,
    /// The keys and values of the record that is being made.
    members: Vec<Py<PyAny>>,
    has_failed: bool,
}

impl<'py> Instances<'py, '_> {
    /// Nothing more is made once an exception is set.
    #[inline(always)]
    fn make<T>(&mut self, work: impl FnOnce(&mut Self, Python<'py>) -> FfiResult<Bound<'py, T>>) -> Value {
        let made = if self.has_failed { Err(ErrorSet) } else { work(self, self.py) };
        self.has_failed = made.is_err();
        Some(made.ok()?.into_any().unbind())
    }

    fn instance(&mut self, record: &Record, values: &mut [Value]) -> FfiResult<Bound<'py, PyAny>> {
        let (py, plan, prototype) =
            (self.py, &self.class.plan.records[record.number], &self.class.prototypes[record.number]);
        let is_whole = values.iter().all(Option::is_some);
        let fields_set = plan
            .model_slots
            .as_ref()
            .map(|_| set(py, is_whole.then_some(&prototype.fields_set)))
            .transpose()?;
        self.members.try_reserve(2 * values.len().max(16)).map_err(|_| ErrorSet)?;
        for (at, (name, value)) in plan.names.iter().zip(&mut *values).enumerate() {
            let value = match (value.take(), &fields_set) {
                (Some(given), Some(fields_set)) if !is_whole => set_add(fields_set, name).map(|()| given)?,
                (Some(given), _) => given,
                _ if record.fields[at].absent == Absent::Omitted => continue,
                _ => match &plan.defaults[at] {
                    (factory, true) => calls::call(factory.bind(py), ())?.unbind(),
                    (default, false) => default.clone_ref(py),
                },
            };
            self.members.extend([name.clone_ref(py), value]);
        }
        let dict = if self.members.len() == 2 * values.len() {
            // SAFETY: there is a member for each name, in the order in which the prototype got them.
            unsafe { cpython::dict_like(prototype.dict.bind(py), &mut self.members, 0) }?
        } else {
            filled_dict(py, &mut self.members, 0)?
        };
        let Some(class) = &prototype.class else { return Ok(dict.into_any()) };
        let instance = class.instance(py)?;
        match &plan.field_slots {
            Some(slots) => slots
                .iter()
                .zip(dict.values())
                .try_for_each(|(slot, value)| set_slot(slot, &instance, &value))?,
            None => set_dict(&instance, &dict)?,
        }
        if let (Some([names_set, extra, private]), Some(fields_set)) = (&plan.model_slots, fields_set) {
            let none = py.None().into_bound(py);
            set_slot(names_set, &instance, &fields_set)?;
            set_slot(extra, &instance, &none).and_then(|()| set_slot(private, &instance, &none))?;
        }
        Ok(instance)
    }
}

fn filled_dict<'py>(
    py: Python<'py>,
    stack: &mut Vec<Py<PyAny>>,
    mark: usize,
) -> FfiResult<Bound<'py, PyDict>> {
    let dict = cpython::dict(py)?;
    cpython::insert_from_stack(&dict, stack, mark).map(|()| dict)
}

impl Maker<'_> for Instances<'_, '_> {
    type Value = Py<PyAny>;

    fn null(&mut self) -> Value {
        Some(self.py.None())
    }

    fn boolean(&mut self, flag: bool) -> Value {
        Some(PyBool::new(self.py, flag).to_owned().into_any().unbind())
    }

    #[inline(always)]
    fn integer(&mut self, integer: i64) -> Value {
        self.make(|_, py| cpython::integer(py, integer))
    }

    #[inline(always)]
    fn float(&mut self, float: f64, _: Text<'_>) -> Value {
        self.make(|_, py| cpython::float(py, float))
    }

    fn text(&mut self, text: Text<'_>) -> Value {
        self.make(|_, py| cpython::string(py, text))
    }

    #[inline(always)]
    fn ascii<U: Unit>(&mut self, scanned: ScannedString<'_, U>, _: Text<'_>) -> Value {
        let ascii = scanned.as_ascii()?;
        self.make(|_, py| plain_string(py, ascii))
    }

    fn constant(&mut self, number: usize, _: Text<'_>, _: bool) -> Value {
        Some(self.class.plan.constants[number].clone_ref(self.py))
    }

    fn decimal(&mut self, digits: &[u8]) -> Value {
        self.make(|own, py| calls::call(own.class.plan.decimal.bind(py), (Text::Latin1(digits),)))
    }

    fn date(&mut self, Date { year, month, day }: Date, _: &[u8]) -> Value {
        self.make(|_, py| Ok(PyDate::new(py, year, month, day)?))
    }

    fn moment(&mut self, moment: Moment, _: &[u8]) -> Value {
        let Moment { date: Date { year, month, day }, hour, minute, second, microsecond, offset } = moment;
        self.make(|own, py| {
            let zone =
                |east: i32| calls::call(own.class.plan.zone.bind(py), (cpython::integer(py, east.into())?,));
            let zone = offset.map(zone).transpose()?;
            let zone = zone.as_ref().map(|zone| zone.cast()).transpose().map_err(PyErr::from)?;
            Ok(PyDateTime::new(py, year, month, day, hour, minute, second, microsecond, zone)?)
        })
    }

    fn list(&mut self, stack: &mut Vec<Py<PyAny>>, mark: usize, is_tuple: bool) -> Value {
        self.make(|_, py| {
            let list = cpython::list_from_stack(py, stack, mark)?.into_any();
            if is_tuple { calls::tuple(&list) } else { Ok(list) }
        })
    }

    fn map(&mut self, stack: &mut Vec<Py<PyAny>>, mark: usize) -> Value {
        self.make(|_, py| filled_dict(py, stack, mark))
    }

    fn record(&mut self, record: &Record, values: &mut [Value]) -> Value {
        self.make(|own, _| own.instance(record, values))
    }
}
