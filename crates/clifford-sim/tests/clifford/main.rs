//! Seeded property tests of the gates and tableaux.

mod dense;
mod draw;
mod gates;
mod tableau;
