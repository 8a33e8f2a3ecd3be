//! Says what coercion changed, and what is wrong with a value that it refused.

mod changes;
mod error;
mod faults;
mod messages;
pub mod suggestions;
mod undeclared;

pub use self::changes::{Change, changes, describe_change};
pub use self::error::{CoercionError, Fault, Subject, describe_fault};
use self::faults::FaultSearch;
pub use self::undeclared::MOST_UNDECLARED;
use super::coerce::{Attempt, Coercer, ConversionError, Validator};
use crate::value::{Arena, Node};

impl<'a> Coercer<'a> {
    /// Coerces a value that was read from text, and so may hold `NaN` or a key twice, or says why not.
    pub fn coerce_parsed(
        self,
        arena: &'a Arena,
        value: &'a Node<'a>,
    ) -> Result<&'a Node<'a>, Box<CoercionError>> {
        Self::check_parsed(value)?;
        self.coerce(arena, value).map_err(|misfit| Box::new(self.refusal(arena, &misfit)))
    }

    /// Refuses a value that was read from text, if it holds `NaN` or a key twice.
    pub fn check_parsed(value: &'a Node<'a>) -> Result<(), Box<CoercionError>> {
        value.check_finite().map_err(CoercionError::from)?;
        if value.has_key_twice() { Err(Box::new(ConversionError::KeyTwice(value).into())) } else { Ok(()) }
    }

    /// Why the arguments do not fit.
    #[cold]
    pub fn refusal(self, arena: &'a Arena, misfit: &Attempt<'a>) -> CoercionError {
        if let Some(cause) = misfit.cause {
            return cause.into();
        }
        let validator = Validator::new(self.schema, arena);
        let search = FaultSearch::new(&validator, misfit);
        CoercionError::find(search, misfit)
    }

    /// The same without its `errors`, which its message does not need.
    #[cold]
    pub fn remaining_faults(self, arena: &'a Arena, misfit: &Attempt<'a>) -> CoercionError {
        let validator = Validator::new(self.schema, arena);
        misfit.cause.map_or_else(
            || CoercionError::find_remaining(FaultSearch::new(&validator, misfit), misfit),
            Into::into,
        )
    }
}
