//! What engines have made of a problem, so that they need not make it again.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;

/// At most one value of each type.
#[derive(Debug, Default)]
pub(crate) struct Compiled(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Compiled {
    /// The value of the type `T`, which `compile` makes unless it is there.
    pub(crate) fn get<T: Any + Send + Sync>(
        &self,
        compile: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let forms = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = forms().iter().find_map(|form| Arc::clone(form).downcast().ok());
        if let Some(form) = known {
            return Ok(form);
        }
        let form = Arc::new(compile()?);
        forms().push(Arc::clone(&form) as _);
        Ok(form)
    }
}
