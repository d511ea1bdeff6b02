//! The bit-sliced form: each bit of a register belongs to another circuit, so that one XOR advances
//! hundreds of them.

mod bytes;
mod lanes;
mod tableau;

pub use bytes::Bytes;
pub use lanes::{LANES, Lanes, Simd, plane_by_plane};
pub use tableau::{InverseTableau, SlicedPauli};
