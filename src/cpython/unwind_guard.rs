//! Keeps a thread that Python ends at exit from unwinding into Rust. `calls.rs` says why.

/// Parks its thread if it is dropped.
pub struct ParkOnUnwind;

impl Drop for ParkOnUnwind {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

/// Calls a C function that may run Python code, a collection included.
macro_rules! guarded {
    ($function:path $(, $argument:expr)*) => {{
        let function: unsafe extern "C" fn($(guarded!(@any $argument)),*) -> _ = $function;
        if cfg!(Py_3_14) {
            function($($argument),*)
        } else {
            // Hidden from the optimiser, which would otherwise go by the declaration and drop the guard.
            let function = $crate::cpython::unwind_guard::MayUnwind::may_unwind(std::hint::black_box(function));
            let guard = $crate::cpython::unwind_guard::ParkOnUnwind;
            let result = function($($argument),*);
            std::mem::forget(guard);
            result
        }
    }};
    (@any $argument:expr) => { _ };
}
pub(super) use guarded;

/// A C function, whose twin may be unwound through.
pub trait MayUnwind {
    type Twin;
    fn may_unwind(self) -> Self::Twin;
}

macro_rules! impl_may_unwind {
    ($(($($argument:ident),*))*) => {$(
        impl<R, $($argument),*> MayUnwind for unsafe extern "C" fn($($argument),*) -> R {
            type Twin = unsafe extern "C-unwind" fn($($argument),*) -> R;

            fn may_unwind(self) -> Self::Twin {
                // SAFETY: the two ABIs differ only in whether unwinding is allowed.
                unsafe { std::mem::transmute::<Self, Self::Twin>(self) }
            }
        }
    )*};
}

impl_may_unwind! { () (A) (A, B) (A, B, C) (A, B, C, D, E) }
