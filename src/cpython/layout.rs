//! All that is assumed about the interpreter's private memory layout.
//!
//! Unless [`is_known`] holds, nothing here reads or writes an object, and the public API does the work.
//! It follows the headers `internal/pycore_dict.h`, `cpython/unicodeobject.h` and `cpython/listobject.h`.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{ptr, slice};

use fastcoerce_core::text::same_bytes;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString};
use pyo3::{Borrowed, ffi};

use super::TryCast;

static VERIFIED: AtomicBool = AtomicBool::new(false);

/// Whether `build.rs` lists this interpreter, and [`verify_layout`] found it as described.
pub fn is_known() -> bool {
    cfg!(known_layout) && VERIFIED.load(Ordering::Relaxed)
}

/// Compares what this file reads with what the public API says, and uses it from then on only if they agree.
///
/// The module calls it once, before any of its functions can run.
pub fn verify_layout(py: Python<'_>) -> PyResult<bool> {
    if cfg!(known_layout) && std::env::var_os("FASTCOERCE_PUBLIC_API_ONLY").is_none() {
        VERIFIED.store(true, Ordering::Relaxed);
        let agrees = (|| Ok(strings_agree(py)? && dicts_agree(py)? && lists_agree(py)?))();
        VERIFIED.store(matches!(agrees, Ok(true)), Ordering::Relaxed);
        return agrees;
    }
    Ok(false)
}

fn strings_agree(py: Python<'_>) -> PyResult<bool> {
    ["plain", "caf\u{e9}", "\u{4e2d}", "\u{1f600}"].into_iter().try_fold(true, |agree, sample| {
        let string = PyString::from_bytes(py, sample.as_bytes())?;
        // SAFETY: the string is alive, and hashing an exact `str` runs no Python code.
        let (data, hash, cached_hash) = unsafe {
            let hash = ffi::PyObject_Hash(string.as_ptr());
            (ffi::PyUnicode_DATA(string.as_ptr()), hash, (*string.as_ptr().cast::<ffi::PyASCIIObject>()).hash)
        };
        Ok(agree
            && hash == cached_hash
            && compact_data(&string, sample.is_ascii()) == Some(data)
            && compact_ascii(&string) == sample.is_ascii().then_some(sample.as_bytes()))
    })
}

fn dicts_agree(py: Python<'_>) -> PyResult<bool> {
    let dict = PyDict::new(py);
    // Enough for the hash table to grow, and to need two bytes a slot.
    for len in 1..=200 {
        dict.set_item(len.to_string(), len)?;
        // SAFETY: every dict has keys. Their header is compared before anything behind it is read, and
        // no Python code runs while the entries are.
        let agrees = unsafe {
            let keys = &*(*dict.as_ptr().cast::<ffi::PyDictObject>()).ma_keys.cast::<Keys>();
            let is_same = |(entry, (key, value)): (&DictEntry, (Bound<'_, PyAny>, Bound<'_, PyAny>))| {
                (entry.key, entry.value) == (key.as_ptr(), value.as_ptr())
            };
            (keys.kind, keys.entries) == (ONLY_STRINGS, len)
                && (3..=10).contains(&keys.log2_table_bytes)
                && (keys.references, len + keys.usable) == (1, (2 << keys.log2_size) / 3)
                && (len % 50 != 1 || (*entries(&dict)).iter().zip(&dict).all(is_same))
        };
        if !agrees {
            return Ok(false);
        }
    }
    dict.set_item(0, 0)?;
    Ok(entries(&dict).is_empty())
}

fn lists_agree(py: Python<'_>) -> PyResult<bool> {
    let (empty, full) = (PyList::empty(py), PyList::new(py, [py.None(), py.NotImplemented()])?);
    // SAFETY: both are lists. The items are read only if the header says that there are two.
    Ok(unsafe {
        let [empty, full] = [&empty, &full].map(|list| &*list.as_ptr().cast::<ffi::PyListObject>());
        empty.ob_item.is_null()
            && (full.ob_base.ob_size, full.allocated) == (2, 2)
            && *full.ob_item.add(1) == ffi::Py_NotImplemented()
    })
}

/// The start of a `PyDictKeysObject`. The hash table follows it, and then the entries.
#[repr(C)]
struct Keys {
    references: isize,
    log2_size: u8,
    log2_table_bytes: u8,
    kind: u8,
    _version: u32,
    /// The entries that there is still room for.
    usable: isize,
    entries: isize,
}

/// `DICT_KEYS_UNICODE`: every key is exactly a `str`, and the values are in the entries.
const ONLY_STRINGS: u8 = 1;

/// A `PyDictUnicodeEntry`. Both are null in one that was deleted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DictEntry {
    pub key: *mut ffi::PyObject,
    pub value: *mut ffi::PyObject,
}

/// The entries of a dict that has only strings as keys, in order; none for any other dict. The
/// position that `PyDict_Next` keeps is an index into them.
///
/// They stay where they are until the dict changes, which any Python code could make it do.
pub fn entries(dict: &Bound<'_, PyDict>) -> *mut [DictEntry] {
    let none = ptr::slice_from_raw_parts_mut(ptr::dangling_mut(), 0);
    if !is_known() {
        return none;
    }
    // SAFETY: every dict has keys, laid out as above, and the GIL keeps other threads from them.
    unsafe {
        let keys = (*dict.as_ptr().cast::<ffi::PyDictObject>()).ma_keys.cast::<Keys>();
        // The table that all empty dicts share has a size that leaves its end unaligned.
        if (*keys).kind != ONLY_STRINGS || (*keys).entries == 0 {
            return none;
        }
        let first = keys.add(1).byte_add(1 << (*keys).log2_table_bytes);
        ptr::slice_from_raw_parts_mut(first.cast(), (*keys).entries.cast_unsigned())
    }
}

/// Moves the keys and values in `stack[mark..]` into an empty dict, with a copy of the hash table of
/// `prototype`, and says whether it could.
///
/// # Safety
/// `dict` comes straight from `PyDict_New`. `prototype` has just the stack's keys, in that order.
#[inline(always)]
pub unsafe fn move_into_dict(
    dict: &Bound<'_, PyDict>,
    prototype: &Bound<'_, PyDict>,
    stack: &mut Vec<Py<PyAny>>,
    mark: usize,
) -> bool {
    let (parts, known) = (&stack[mark..], entries(prototype));
    if known.is_empty() || 2 * known.len() != parts.len() {
        return false;
    }
    let allocate = if cfg!(Py_3_13) { ffi::PyMem_Malloc } else { ffi::PyObject_Malloc };
    // SAFETY: the prototype's keys are one block, whose size its header gives. The dict takes over a copy
    // from the allocator that it frees keys with. Each entry there is overwritten with a key and a value,
    // whose references the stack forgets.
    unsafe {
        let source = (*prototype.as_ptr().cast::<ffi::PyDictObject>()).ma_keys.cast::<Keys>();
        let header = known.byte_offset_from_unsigned(source);
        let size = header + size_of::<DictEntry>() * (known.len() + (*source).usable.cast_unsigned());
        let keys = allocate(size);
        if keys.is_null() {
            return false;
        }
        keys.copy_from_nonoverlapping(source.cast(), size);
        let members: &[[Py<PyAny>; 2]] = parts.as_chunks().0;
        for (index, [key, value]) in members.iter().enumerate() {
            let entry = DictEntry { key: key.as_ptr(), value: value.as_ptr() };
            keys.byte_add(header).cast::<DictEntry>().add(index).write(entry);
        }
        let dict = dict.as_ptr().cast::<ffi::PyDictObject>();
        if cfg!(not(Py_3_12)) {
            // Later versions do not count the users of the table that all empty dicts share.
            (*(*dict).ma_keys.cast::<Keys>()).references -= 1;
        }
        ((*dict).ma_keys, (*dict).ma_used) = (keys.cast(), known.len().cast_signed());
        stack.set_len(mark);
    }
    true
}

/// What a scan of a dict shows.
pub enum Scan<'py> {
    Found(Bound<'py, PyAny>),
    Absent,
    Unsure,
}

/// Looks for `key`, if the dict is so small that a scan beats a look-up.
#[inline(always)]
pub fn scan_for<'py>(dict: &Bound<'py, PyDict>, key: &Bound<'py, PyAny>) -> Scan<'py> {
    const FEW: usize = 16;
    const NOT_HASHED: ffi::Py_hash_t = -1;
    let (py, entries) = (dict.py(), entries(dict));
    let Some(key) = key.as_exactly::<PyString>().filter(|_| (1..=FEW).contains(&entries.len())) else {
        return Scan::Unsure;
    };
    // SAFETY: no Python code runs here, so the entries stay put. One that has a key has a value, and
    // the key is exactly a string, whose header holds its hash.
    unsafe {
        let hash = |string: *mut ffi::PyObject| (*string.cast::<ffi::PyASCIIObject>()).hash;
        let wanted = hash(key.as_ptr());
        let Some(entry) = (*entries).iter().find(|entry| !entry.key.is_null() && hash(entry.key) == wanted)
        else {
            return if wanted == NOT_HASHED { Scan::Unsure } else { Scan::Absent };
        };
        let found = Borrowed::from_ptr(py, entry.key).cast_unchecked::<PyString>();
        let is_same = found.is(key)
            || compact_ascii(&found)
                .zip(compact_ascii(key))
                .is_some_and(|(left, right)| same_bytes(left, right));
        if is_same { Scan::Found(Bound::from_borrowed_ptr(py, entry.value)) } else { Scan::Unsure }
    }
}

/// The characters of a string that has ASCII straight after its header, as most do.
pub fn compact_ascii<'a>(string: &'a Bound<'_, PyString>) -> Option<&'a [u8]> {
    /// The bits `compact` and `ascii`, which come after `interned: 2` and `kind: 3`.
    const FLAGS: u32 = 0b11 << 5;
    let header = string.as_ptr().cast::<ffi::PyASCIIObject>();
    // SAFETY: every string starts with this header. With both flags, `length` bytes follow it, and
    // do not change while a reference to the string is held.
    unsafe {
        (is_known() && (*header).state & FLAGS == FLAGS)
            .then(|| slice::from_raw_parts(header.add(1).cast(), (*header).length.cast_unsigned()))
    }
}

/// Where the characters start in a string that `PyUnicode_New` has made.
pub fn compact_data(string: &Bound<'_, PyString>, is_ascii: bool) -> Option<*mut c_void> {
    let header =
        if is_ascii { size_of::<ffi::PyASCIIObject>() } else { size_of::<ffi::PyCompactUnicodeObject>() };
    is_known().then(|| string.as_ptr().wrapping_byte_add(header).cast())
}

/// Moves the references in `stack[mark..]` into a list that has never had an item, and says whether
/// it could.
pub fn move_into_list(list: &Bound<'_, PyList>, stack: &mut Vec<Py<PyAny>>, mark: usize) -> bool {
    let (list, items) = (list.as_ptr().cast::<ffi::PyListObject>(), &stack[mark..]);
    // SAFETY: a list without storage takes over a block from `PyMem_Malloc`, which it later frees
    // with `PyMem_Free`. The references move there, and the stack forgets them.
    unsafe {
        if !is_known() || !(*list).ob_item.is_null() {
            return false;
        }
        if items.is_empty() {
            return true;
        }
        let slots = ffi::PyMem_Malloc(size_of_val(items)).cast::<*mut ffi::PyObject>();
        if slots.is_null() {
            return false;
        }
        for (index, item) in items.iter().enumerate() {
            slots.add(index).write(item.as_ptr());
        }
        let len = items.len().cast_signed();
        ((*list).ob_item, (*list).allocated, (*list).ob_base.ob_size) = (slots, len, len);
        stack.set_len(mark);
    }
    true
}
