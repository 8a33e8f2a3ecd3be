//! Scratch space that one call leaves for the next, and the work that is done in it.

use fastcoerce_core::json::{Error, Limits, Problem};
use fastcoerce_core::schema::{Attempt, Coercer, Expected};
use fastcoerce_core::text::Text;
use fastcoerce_core::text::buffer::TextBuffer;
use fastcoerce_core::value::{Arena, Node, catch_out_of_memory};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::convert::builder::{Builder, Built, Workspace};
use crate::convert::from_python::Snapshot;
use crate::convert::to_python::Made;
use crate::cpython::{self, FfiResult, KeepAlive, Pool};

static WORKSPACES: Pool<Workspace> = Pool::new();
static SNAPSHOTS: Pool<(Arena, KeepAlive)> = Pool::new();
static BUFFERS: Pool<TextBuffer> = Pool::new();

/// The value that starts at `start`, or why there is none.
#[inline(always)]
pub fn value_at<'py>(
    py: Python<'py>,
    text: Text<'_>,
    start: usize,
    limits: Limits,
) -> FfiResult<Result<Built<'py>, Error>> {
    WORKSPACES.lend(
        py,
        #[inline(always)]
        |workspace| workspace.value_at(py, text, start, limits),
    )
}

/// The value of a stripped text, if all of it is one.
#[inline(never)]
pub fn whole_value<'py>(
    py: Python<'py>,
    stripped: Text<'_>,
    limits: Limits,
) -> FfiResult<Option<Bound<'py, PyAny>>> {
    Ok(value_at(py, stripped, 0, limits)?
        .ok()
        .filter(|built| built.end == stripped.len())
        .map(|built| built.value))
}

/// The value that starts at `start` in a text that is known to be JSON.
pub fn checked_value_at<'py>(py: Python<'py>, text: Text<'_>, start: usize) -> FfiResult<Bound<'py, PyAny>> {
    let built = value_at(py, text, start, Limits::NONE)?;
    Ok(built.map_err(|error| PyValueError::new_err(Problem::at(text, error).to_string()))?.value)
}

/// The Python value of a node: the caller's own object wherever it mirrors one.
pub fn to_python<'a, 'py>(snapshot: Snapshot<'a, 'py>, node: &'a Node<'a>) -> FfiResult<Bound<'py, PyAny>> {
    match node.handle {
        Some(handle) => Ok(snapshot.object(handle).to_owned()),
        None => WORKSPACES.lend(snapshot.py, |workspace| snapshot.to_python(workspace, node, &Made::new())),
    }
}

/// The same, sharing the containers that are `made`, which it joins.
pub fn to_python_once<'a, 'py>(
    snapshot: Snapshot<'a, 'py>,
    node: &'a Node<'a>,
    made: &mut Made<'py>,
) -> FfiResult<Bound<'py, PyAny>> {
    let value = WORKSPACES.lend(snapshot.py, |workspace| snapshot.to_python(workspace, node, made))?;
    if node.height() > 0 {
        made.insert(node.address(), value.clone());
    }
    Ok(value)
}

/// The Python value of arguments that are JSON text, or why they have none, unless it takes a tree to say.
pub fn coerced_text<'a, 'py>(
    snapshot: Snapshot<'a, 'py>,
    coercer: Coercer<'a>,
    text: Text<'a>,
    expected: Expected,
) -> FfiResult<Option<Result<Bound<'py, PyAny>, Attempt<'a>>>> {
    let Snapshot { py, arena, .. } = snapshot;
    let read = |builder: &mut Builder<'py, '_, '_>| match coercer.read_into(arena, text, expected, builder)? {
        Ok(()) => builder.take().map(Ok),
        Err(attempt) => Some(Err(attempt)),
    };
    WORKSPACES.lend(py, |workspace| workspace.value_by(py, text, read))
}

/// Lends `work` an empty snapshot. If its arena runs out of memory, that is a `MemoryError`.
pub fn with_snapshot<'py, T>(
    py: Python<'py>,
    work: impl FnOnce(Snapshot<'_, 'py>) -> FfiResult<T>,
) -> FfiResult<T> {
    const KEPT_REFERENCES: usize = 2048;
    SNAPSHOTS.lend(py, |(arena, held)| {
        let result = catch_out_of_memory(|| work(Snapshot { py, arena, held }));
        arena.clear();
        held.clear(py, KEPT_REFERENCES);
        result.inspect_err(|_| cpython::return_free_memory())?
    })
}

/// Lends `work` an empty buffer.
pub fn with_buffer<T>(py: Python<'_>, work: impl FnOnce(&mut TextBuffer) -> T) -> T {
    BUFFERS.lend(
        py,
        #[inline(always)]
        |buffer| {
            let result = work(buffer);
            buffer.clear();
            result
        },
    )
}
