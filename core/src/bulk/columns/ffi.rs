//! Arrow's C stream interface, in both directions. The crates that have it for any array are large.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::{ptr, vec};

use arrow_data::ArrayData;
use arrow_data::ffi::FFI_ArrowArray;
use arrow_schema::DataType;
use arrow_schema::ffi::FFI_ArrowSchema;

/// A `struct ArrowArrayStream`.
#[repr(C)]
pub struct ArrayStream {
    get_schema: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowSchema) -> c_int>,
    get_next: Option<unsafe extern "C" fn(*mut Self, *mut FFI_ArrowArray) -> c_int>,
    get_last_error: Option<unsafe extern "C" fn(*mut Self) -> *const c_char>,
    release: Option<unsafe extern "C" fn(*mut Self)>,
    private_data: *mut c_void,
}

// SAFETY: the interface lets a stream be used from any thread, one at a time.
unsafe impl Send for ArrayStream {}

/// The private data of a stream that is made here.
struct Exported(DataType, vec::IntoIter<ArrayData>);

const EINVAL: c_int = 22;

impl ArrayStream {
    const RELEASED: Self = Self {
        get_schema: None,
        get_next: None,
        get_last_error: None,
        release: None,
        private_data: ptr::null_mut(),
    };

    /// Takes over a stream, and marks the original as released.
    ///
    /// # Safety
    /// `stream` points at one that keeps the interface's rules.
    pub unsafe fn from_raw(stream: *mut Self) -> Self {
        // SAFETY: as the caller promises. The interface lets a stream be moved.
        unsafe { ptr::replace(stream, Self::RELEASED) }
    }

    /// The type of its arrays, or its producer's message.
    pub(super) fn schema(&mut self) -> Result<FFI_ArrowSchema, String> {
        self.call(self.get_schema, FFI_ArrowSchema::empty())
    }

    /// Its next array, or its producer's message.
    pub(super) fn next_array(&mut self) -> Result<Option<FFI_ArrowArray>, String> {
        self.call(self.get_next, FFI_ArrowArray::empty()).map(|array| (!array.is_released()).then_some(array))
    }

    fn call<T>(
        &mut self,
        callback: Option<unsafe extern "C" fn(*mut Self, *mut T) -> c_int>,
        mut out: T,
    ) -> Result<T, String> {
        let callback = callback.filter(|_| self.release.is_some()).ok_or("it has been read already")?;
        // SAFETY: the stream has not been released, and `out` is an empty one of what the callback fills.
        // A message is null or a C string, which lasts until the next call.
        unsafe {
            if callback(self, &raw mut out) == 0 {
                return Ok(out);
            }
            let message = self.get_last_error.map(|get| get(self)).filter(|message| !message.is_null());
            Err(message
                .map_or_else(String::new, |message| CStr::from_ptr(message).to_string_lossy().into_owned()))
        }
    }

    /// A stream of `batches`, each of which has `data_type`.
    pub(super) fn new(data_type: DataType, batches: Vec<ArrayData>) -> Self {
        unsafe extern "C" fn get_schema(stream: *mut ArrayStream, out: *mut FFI_ArrowSchema) -> c_int {
            // SAFETY: the consumer passes a stream that `new` made and that is not released, and room for a schema.
            unsafe {
                let Exported(data_type, _) = &*(*stream).private_data.cast();
                FFI_ArrowSchema::try_from(data_type).map(|schema| out.write(schema)).map_or(EINVAL, |()| 0)
            }
        }
        unsafe extern "C" fn get_next(stream: *mut ArrayStream, out: *mut FFI_ArrowArray) -> c_int {
            // SAFETY: as above, with room for an array.
            unsafe {
                let Exported(_, batches) = &mut *(*stream).private_data.cast();
                out.write(batches.next().as_ref().map_or_else(FFI_ArrowArray::empty, FFI_ArrowArray::new));
            }
            0
        }
        extern "C" fn get_last_error(_: *mut ArrayStream) -> *const c_char {
            ptr::null()
        }
        unsafe extern "C" fn release(stream: *mut ArrayStream) {
            // SAFETY: as above. It is marked as released without being dropped, which would come back here.
            unsafe {
                drop(Box::from_raw((*stream).private_data.cast::<Exported>()));
                stream.write(ArrayStream::RELEASED);
            }
        }
        Self {
            get_schema: Some(get_schema),
            get_next: Some(get_next),
            get_last_error: Some(get_last_error),
            release: Some(release),
            private_data: Box::into_raw(Box::new(Exported(data_type, batches.into_iter()))).cast(),
        }
    }
}

impl Drop for ArrayStream {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: it has not been released, and is not used again.
            unsafe { release(self) };
        }
    }
}
