//! What the engines share that sample as Algorithm 1 does: draw θ, take the gradient at every
//! input, and add up the empirical kernels.

pub(crate) mod batches;
pub(crate) mod features;
pub(crate) mod inputs;
pub(crate) mod ranges;
pub(crate) mod saturation;
pub(crate) mod sums;
pub(crate) mod tally;
pub(crate) mod variances;
