//! Keeps compiled templates for `resolve`, which is handed their text each time.

use std::sync::{Arc, LazyLock};

use fastcoerce_core::cache::SharedCache;
use fastcoerce_core::template::{self, Compiler, Interpreter, Language, Purpose};
use fastcoerce_core::text::Text;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyString};

use super::pools::checked_value_at;
use crate::cpython::interpreter::ThisPython;
use crate::cpython::into_py::IntoPy;
use crate::cpython::{self, ErrorSet, FfiResult, Pool, calls};

/// A template whose names and literals are Python objects.
pub type Template = template::Template<Py<PyAny>>;

impl Compiler for ThisPython<'_> {
    type Constant = Py<PyAny>;
    type Error = ErrorSet;

    fn interpreter(&self) -> &dyn Interpreter {
        self
    }

    fn name(&self, name: Text<'_>) -> FfiResult<Py<PyAny>> {
        Ok(cpython::interned(cpython::string(self.py, name)?).into_any().unbind())
    }

    /// For a float, that is a pair of it and its literal.
    fn scalar(&self, json: Text<'_>) -> FfiResult<Py<PyAny>> {
        let value = checked_value_at(self.py, json, 0)?;
        Ok(if value.is_instance_of::<PyFloat>() { (value, json).into_py(self.py)? } else { value }.unbind())
    }
}

/// Scans and compiles `source`, without the cache.
pub fn compile(source: &Bound<'_, PyString>, language: Language) -> FfiResult<Template> {
    Template::new(
        source.clone().into_any().unbind(),
        cpython::text(source)?,
        (language, Purpose::Text),
        &ThisPython::new(source.py()),
    )
}

/// Keyed by the hash of the text, so that equal templates share one entry. Threads that run at once each have
/// their own, or they would all write to the reference counts of a template and its literals.
static TEMPLATES: LazyLock<SharedCache<Template>> = LazyLock::new(|| SharedCache::new(8 * 1024 * 1024));

static RECENT: Pool<Recent> = Pool::new();

const SLOTS: usize = 64;

/// A longer template is not kept outside the budget.
const LONGEST_RECENT: usize = 256;

/// Templates by the address of their source. A call has these to itself, and so finds one without
/// the shared cache's lock and reference count.
pub struct Recent([Option<(Py<PyString>, Arc<Template>)>; SLOTS]);

impl Default for Recent {
    fn default() -> Self {
        Self([const { None }; SLOTS])
    }
}

/// Lends `work` the templates that earlier calls used.
pub fn with_recent<T>(py: Python<'_>, work: impl FnOnce(&mut Recent) -> T) -> T {
    RECENT.lend(py, work)
}

/// Lets go of every template.
pub(super) fn clear(py: Python<'_>) {
    RECENT.clear(py);
    TEMPLATES.clear();
}

impl Recent {
    /// Lends `work` the template for `source`.
    pub fn with<T>(
        &mut self,
        source: &Bound<'_, PyString>,
        language: Language,
        work: impl FnOnce(&Template) -> FfiResult<T>,
    ) -> FfiResult<T> {
        // Objects are at least sixteen bytes apart.
        let address = source.as_ptr().addr() / 16;
        let slot = &mut self.0[(address ^ (address / SLOTS)) % SLOTS];
        let found;
        work(match slot {
            Some((known, template)) if known.is(source) && template.language == language => template,
            _ => {
                found = shared(source, language)?;
                let is_plain = source.is_exact_instance_of::<PyString>();
                if is_plain && cpython::text(source)?.len() <= LONGEST_RECENT {
                    *slot = Some((source.clone().unbind(), Arc::clone(&found)));
                }
                &found
            }
        })
    }
}

#[inline(never)]
fn shared(source: &Bound<'_, PyString>, language: Language) -> FfiResult<Arc<Template>> {
    if !source.is_exact_instance_of::<PyString>() {
        return Ok(Arc::new(compile(source, language)?));
    }
    let key = calls::hash(source)?.cast_unsigned() ^ language as usize ^ cpython::thread_number() << 8;
    let text = cpython::text(source)?;
    if let Some(known) = TEMPLATES.find(key).filter(|known| known.language == language)
        && (known.source.is(source)
            || cpython::text_of(known.source.bind_borrowed(source.py()))? == Some(text))
    {
        return Ok(known);
    }
    let template = Arc::new(compile(source, language)?);
    TEMPLATES.insert(key, &template, template.size(text));
    Ok(template)
}
