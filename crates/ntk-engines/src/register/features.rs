//! The words of a register as explicit features, for many rows. None is dropped.

use std::sync::Arc;

use qnn_circuit::simulation::State;
use qntk_kernel::Mat;
use rayon::prelude::*;

use super::compiled::CompiledRegister;
use crate::dense_table::DenseTable;
use crate::features::explicit::terms::{ByBatch, Term, Terms};
use crate::features::explicit::{Basis, ExplicitKernel};
use crate::{Problem, Result, Solution};

/// The operations of one value.
const A_VALUE: f64 = 1.0;

/// A feature's number is that of its table, above the place of its word there.
#[derive(derive_more::Debug)]
struct RegisterWords {
    #[debug(skip)]
    compiled: Arc<CompiledRegister>,
    problem: Problem,
}

pub(super) fn kernel(
    problem: &Problem,
    compiled: Arc<CompiledRegister>,
) -> Result<Arc<dyn Solution>> {
    let (width, mut terms) = (compiled.encoded.width(), Terms::default());
    for (number, start) in compiled.tables.iter().enumerate() {
        let report = || problem.report(number as u64, compiled.tables.len() as u64);
        let DenseTable(table) = start.table(width, &compiled.axes, report)?;
        for (place, weights) in
            table.into_iter().enumerate().filter(|(_, weights)| weights.degree > 0.0)
        {
            let feature = number << (2 * width) | place;
            terms.trained.push(Term {
                feature,
                ntk: weights.degree,
                covariance: weights.share,
                noise: ByBatch::new(),
            });
        }
    }
    let words = RegisterWords { compiled, problem: problem.clone() };
    let mean = (0..problem.bound.rows())
        .into_par_iter()
        .map(|row| Ok(words.compiled.mean(&words.state(row)?)));
    let mean = mean.collect::<Result<_>>()?;
    Ok(Arc::new(ExplicitKernel::new(problem, Arc::new(words), terms, mean, None)?))
}

impl RegisterWords {
    fn state(&self, row: usize) -> Result<State> {
        Ok(self.compiled.encoded.state(&self.problem.bound, row)?)
    }
}

impl Basis for RegisterWords {
    fn values(&self, features: &[usize], rows: &[usize]) -> Result<Mat<f64>> {
        let width = self.compiled.encoded.width();
        let part = |feature: usize, shift: usize| feature >> shift & ((1 << width) - 1);
        let mut by_row = Mat::zeros(features.len(), rows.len());
        by_row.par_col_iter_mut().zip(rows).try_for_each(|(values, &row)| {
            let (bra, mut values) = (self.state(row)?, values.iter_mut());
            for of_table in features.chunk_by(|a, b| a >> (2 * width) == b >> (2 * width)) {
                let ket = self.compiled.tables[of_table[0] >> (2 * width)].ket(&bra);
                for of_x in of_table.chunk_by(|a, b| a >> width == b >> width) {
                    let by_z = self.problem.request.simd.run(
                        #[inline(always)]
                        || bra.sandwiches(part(of_x[0], width), &ket),
                    );
                    of_x.iter()
                        .zip(&mut values)
                        .for_each(|(&feature, value)| *value = by_z[part(feature, 0)]);
                }
            }
            Result::<()>::Ok(())
        })?;
        Ok(by_row.transpose().to_owned())
    }

    fn operations(&self) -> f64 {
        A_VALUE
    }
}
