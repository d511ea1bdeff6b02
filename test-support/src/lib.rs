//! What the tests of several crates share: [`dense`] state vectors and [`density`] matrices on the
//! whole register, and [`random`] models.

#![expect(clippy::missing_panics_doc, reason = "a panic fails the test that called")]
#![expect(missing_docs, reason = "only tests read these items")]

pub mod dense;
pub mod density;
pub mod random;
pub mod wide;
