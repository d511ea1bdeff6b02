//! All of a replay that depends on θ and not on the rows. It is computed once for all of them.

use std::ops::Range;

use super::map::{Matrix, Turned};
use super::plan::{MapId, Plan};
use crate::Error;

#[derive(Debug)]
pub(super) struct Shared {
    /// The value of each [number](super::numbers), or zero if it depends on the row.
    pub(super) numbers: Vec<f64>,
    /// For each map that does not: its matrix, and its part of `turned`.
    maps: Vec<Option<(Matrix<f64>, Range<usize>)>>,
    turned: Vec<Turned<f64>>,
}

impl Shared {
    pub(super) fn new(plan: &Plan, theta: &[f64]) -> Result<Self, Error> {
        let (numbers, mut turned) = (plan.numbers.shared(&plan.bound, theta)?, Vec::new());
        let maps = plan.maps.iter().zip(&plan.maps_by_row).map(|(map, by_row)| {
            (!by_row).then(|| {
                let (mut matrix, first) = (Matrix::default(), turned.len());
                map.matrix(&numbers, &mut matrix, Some(&mut turned));
                (matrix, first..turned.len())
            })
        });
        Ok(Self { maps: maps.collect(), numbers, turned })
    }

    /// What [`Map::matrix`](super::map::Map::matrix) gives for a map, unless that depends on the row.
    #[inline(always)]
    pub(super) fn of(&self, map: MapId) -> Option<(&Matrix<f64>, &[Turned<f64>])> {
        let (matrix, turned) = self.maps[map as usize].as_ref()?;
        Some((matrix, &self.turned[turned.clone()]))
    }
}
