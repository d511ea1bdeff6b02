//! Bit-packed Clifford tableaux, and a bit-sliced form that runs 512 circuits at once.
