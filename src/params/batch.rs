//! What the items of one batch share, and `batch_items`.

use fastcoerce_core::template::{Compiler, Rules};
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::items::Items;
use crate::arguments::MaxSize;
use crate::cache::documents::BatchTexts;
use crate::cpython::FfiResult;
use crate::cpython::interpreter::ThisPython;
use crate::cpython::into_py::IntoPy;
use crate::eval::filters::Filters;
use crate::eval::{PyScope, Value};
use crate::templates::condition::Condition;

type Object<'py> = Bound<'py, PyAny>;

/// Return the list that `items` is, or holds as JSON text. One `${...}` is resolved first.
///
/// With `lines`, text is read as JSON Lines instead. Raises `TemplateError`, with the reason, for anything else.
/// `where` and `alias` are as for `Params.resolve_batch`.
#[pyfunction]
#[pyo3(
    signature = (items, context, *, alias = "item", lines = false, r#where = None, max_size = MaxSize::DEFAULT),
    text_signature = "(items, context, *, alias='item', lines=False, where=None, max_size=10485760)"
)]
pub fn batch_items<'py>(
    items: &Object<'py>,
    context: &Object<'py>,
    alias: &str,
    lines: bool,
    r#where: Option<&Object<'py>>,
    max_size: MaxSize,
) -> PyResult<Object<'py>> {
    let (py, scope) = (items.py(), PyScope::new(context, max_size.get()?, Rules::Steps));
    let Some(condition) = Condition::of_where(r#where, None)? else {
        return Ok(Items::list(items, &scope, lines)?);
    };
    let (items, mut batch) =
        (Items::new(items, &scope, lines, &Filters::default())?, Batch::new(py, alias, Some(condition))?);
    Ok(items
        .filter_map(&scope, |item| {
            batch.with(&scope, Ok(item), false, |_, _, item| item.clone().into_object(py))
        })?
        .into_any())
}

pub struct Batch {
    alias: Py<PyAny>,
    index_name: Py<PyAny>,
    condition: Option<Py<Condition>>,
    next_index: usize,
    texts: BatchTexts,
}

impl Batch {
    pub fn new(py: Python<'_>, alias: &str, condition: Option<Py<Condition>>) -> FfiResult<Self> {
        let name = |name: &str| ThisPython::new(py).name(name.into());
        Ok(Self {
            alias: name(alias)?,
            index_name: name("__index__")?,
            condition,
            next_index: 0,
            texts: BatchTexts::default(),
        })
    }

    /// What `work` makes of the next item, if that meets the condition. One that could not be read has a position all the same.
    pub fn with<'py>(
        &mut self,
        scope: &PyScope<'_, 'py>,
        item: FfiResult<Value<'py>>,
        is_stream: bool,
        work: impl FnOnce(&PyScope<'_, 'py>, usize, &Value<'py>) -> FfiResult<Object<'py>>,
    ) -> FfiResult<Option<Object<'py>>> {
        let index = self.next_index;
        self.next_index += 1;
        let item = item?;
        self.texts.next_item(is_stream);
        let position = Value::Object(index.into_py(scope.py())?);
        let locals = [(&self.alias, &item), (&self.index_name, &position)];
        let mut scope = PyScope { locals: &locals, ..*scope };
        scope.parser.batch = Some(&self.texts);
        let is_wanted =
            self.condition.as_ref().map_or(Ok(true), |condition| condition.get().admits(&scope, index))?;
        is_wanted.then(|| work(&scope, index, &item)).transpose()
    }

    pub fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.condition)
    }
}
