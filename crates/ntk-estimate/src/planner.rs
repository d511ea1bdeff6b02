//! Which engine does what. It knows each only by its [role](ntk_engines::Role) and by what it says
//! of itself.
//!
//! | Module | Its job |
//! |---|---|
//! | [`choice`] | The engines that accept a task, and the cheapest of them |
//! | [`selection`] | From engine to engine, until a precision is reached or the budget ends |
//! | [`current_error`] | What a pilot run says about the samples still needed |
//! | [`point`], [`underflow`] | Starts with no spread, and kernels too small for a double |
//! | [`estimates`], [`variances`] | Whole jobs |

pub(crate) mod choice;
mod current_error;
pub(crate) mod estimates;
mod point;
mod selection;
mod underflow;
pub(crate) mod variances;
